#include "parsers/slurm/alignment.h"

#include <algorithm>
#include <stdexcept>

#include "parsers/hosts.h"
#include "parsers/slurm/values.h"
#include "parsers/x3.h"

namespace jobmeter {
namespace {

bool is_tres_list(Field field) {
  return field == Field::kAllocTres || field == Field::kReqTres || field == Field::kTresUsage ||
         field == Field::kOtherTres;
}

bool is_comma_list(Field field) {
  return is_tres_list(field) || field == Field::kNodeList || field == Field::kAllocGres ||
         field == Field::kReqGres || field == Field::kPartition || field == Field::kJobId;
}

bool is_word_for_no_value(std::string_view text) {
  return text.empty() || text == "Unknown" || text == "None" || text == "INVALID" ||
         text == "UNLIMITED" || text == "Partition_Limit";
}

bool is_state(std::string_view text) {
  const std::string_view word = text.substr(0, text.find(" by "));
  return word.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ_") == word.npos;
}

// From the start of the first to the end of the last.
std::string_view text_across(std::span<const std::string_view> pieces) {
  return {pieces.front().data(), pieces.back().data() + pieces.back().size()};
}

// Tries the ways to share the pieces out among the columns, until two of them disagree.
class RowAligner {
 public:
  RowAligner(std::span<const std::string_view> pieces, const Layout& layout)
      : pieces_(pieces), columns_(layout.columns), has_commas_(layout.delimiter == ",") {}

  std::optional<SlurmRow> align() {
    const auto stretching = std::ranges::count_if(columns_, [&](Field f) { return stretches(f); });
    if (stretching > 1 || has_commas_) try_from(0, 0);
    if (found_) {
      found_->is_ambiguous = is_given_up();
      return found_;
    }
    // A value that does not fit is left for its reader to name.
    auto text = std::ranges::find(columns_, Field::kJobName);
    if (text == columns_.end()) text = std::ranges::find_if(columns_, is_users_text);
    if (text == columns_.end()) return std::nullopt;
    std::size_t piece = 0;
    for (auto column = columns_.begin(); column != columns_.end(); ++column) {
      const std::size_t count = column == text ? pieces_.size() - columns_.size() + 1 : 1;
      row_[*column] = text_across(pieces_.subspan(piece, count));
      piece += count;
    }
    row_.is_ambiguous = stretching > 1;
    return row_;
  }

 private:
  bool stretches(Field field) const {
    return is_users_text(field) || (has_commas_ && is_comma_list(field));
  }
  bool is_given_up() const { return disagree_ || work_left_ < 0; }

  void try_from(std::size_t column, std::size_t piece) {
    if (column == columns_.size()) {
      if (piece == pieces_.size() && is_consistent()) note_reading();
      return;
    }
    const Field field = columns_[column];
    const std::size_t room = pieces_.size() - piece - (columns_.size() - column - 1);
    std::size_t most = stretches(field) ? room : 1;
    std::size_t least = column + 1 == columns_.size() ? room : 1;
    if (is_tres_list(field)) {
      most = tres_entries_from(piece, most);
      least = std::max(least, most);
    }
    for (std::size_t i = 0; least + i <= most && !is_given_up(); ++i) {
      // Of two readings that fit, the likelier has the delimiters in the name.
      const std::size_t count = field == Field::kJobName ? most - i : least + i;
      row_[field] = text_across(pieces_.subspan(piece, count));
      work_left_ -= 1 + (is_users_text(field) ? 0 : std::ssize(row_[field]) / 16);
      if (fits_column(field, row_[field])) try_from(column + 1, piece + count);
    }
  }

  // sacct sorts a TRES list by name, so it ends where that order does.
  std::size_t tres_entries_from(std::size_t piece, std::size_t most) {
    const auto name = [&](std::size_t i) {
      return pieces_[piece + i].substr(0, pieces_[piece + i].find('=') + 1);
    };
    std::size_t count = 1;
    while (count < most && !name(0).empty() && name(count) > name(count - 1)) ++count;
    work_left_ -= static_cast<std::int64_t>(count);
    return count;
  }

  // Nothing in a list of hosts or partitions shows where it ends, but other columns do.
  bool is_consistent() {
    if (!has_commas_) return true;
    const std::string_view hosts = row_[Field::kNodeList];
    if (hosts == "None assigned" || row_[Field::kState] == "PENDING") return true;
    if (row_[Field::kPartition].find(',') != std::string_view::npos) return false;
    auto count = parse_integer(row_[Field::kNodes]);
    const auto tres = parse_tres(row_[Field::kAllocTres]).value_or(std::vector<Resource>());
    const auto nodes = std::ranges::find(tres, "node", &Resource::name);
    if (!count && nodes != tres.end()) count = parse_integer(nodes->value);
    if (!count || hosts.empty()) return true;
    try {
      const std::int64_t listed = std::ssize(expand_hosts(hosts));
      work_left_ -= listed / 16;
      return listed == count;
    } catch (const std::invalid_argument&) {
      work_left_ -= static_cast<std::int64_t>(kMostNodes / 16);
      return false;
    }
  }

  void note_reading() {
    constexpr auto kUsedFields = static_cast<std::ptrdiff_t>(Field::kJobName);
    if (!found_) found_ = row_;
    disagree_ =
        !std::equal(row_.values.begin(), row_.values.begin() + kUsedFields, found_->values.begin());
  }

  std::span<const std::string_view> pieces_;
  const std::vector<Field>& columns_;
  bool has_commas_;
  SlurmRow row_;
  std::optional<SlurmRow> found_;
  bool disagree_ = false;
  std::int64_t work_left_ = 100'000;  // A few milliseconds. A usual row takes under a hundred.
};

}  // namespace

bool fits_column(Field field, std::string_view text) {
  if (is_word_for_no_value(text)) return field != Field::kJobId && field != Field::kJobIdRaw;
  switch (field) {
    case Field::kJobId:
    case Field::kJobIdRaw:
      return parse_slurm_job_id(text) && (text.find(']') == text.npos || text.ends_with(']'));
    case Field::kSubmit:
    case Field::kEligible:
    case Field::kStart:
    case Field::kEnd:
      return parse_slurm_time(text).has_value();
    case Field::kElapsed:
    case Field::kSuspended:
    case Field::kTimelimit:
    case Field::kTotalCpu:
    case Field::kUserCpu:
    case Field::kSystemCpu:
      return parse_slurm_duration_ms(text).has_value();
    case Field::kElapsedRaw:
    case Field::kTimelimitRaw:
    case Field::kNodes:
    case Field::kAllocCpus:
    case Field::kReqMem:
    case Field::kMaxRss:
    case Field::kEnergy:
      return grammar::is_digit(text[0]) && text.find_first_of(":=") == text.npos;
    case Field::kState:
      return is_state(text);
    case Field::kExitCode:
      return parse_slurm_exit(text).has_value();
    case Field::kAllocTres:
    case Field::kReqTres:
    case Field::kTresUsage:
      return parse_tres(text).has_value();
    case Field::kAllocGres:
    case Field::kReqGres:
      return parse_gres(text).has_value();
    case Field::kNodeList:
      return std::ranges::count(text, '[') == std::ranges::count(text, ']') &&
             text.find('=') == text.npos;
    default:
      return true;
  }
}

std::optional<SlurmRow> aligned_row(std::span<const std::string_view> pieces,
                                    const Layout& layout) {
  return RowAligner(pieces, layout).align();
}

}  // namespace jobmeter
