// `lfs quota`: with -a a row for each id, else a title, a header and a row for one id. The output
// of many calls may follow each other.

#include <algorithm>
#include <utility>

#include "parsers/text.h"
#include "reconciler/imports/quota_report.h"
#include "reconciler/imports/quota_text.h"

namespace jobmeter {
namespace {

using Words = std::vector<std::string_view>;

constexpr std::int64_t kLustreBlockBytes = 1024;
constexpr std::string_view kLustreTool = "lfs quota";

// The columns of `-a -q`, which has no header.
const Words& columns_of_all_ids() {
  static const Words kColumns = {"Filesystem", "quota_id", "kbytes", "quota", "limit",
                                 "grace",      "files",    "quota",  "limit", "grace"};
  return kColumns;
}

Words words_of_row(std::string_view line) { return split(line, " \t,", EmptyParts::kDrop); }

std::optional<OwnerKind> lustre_kind(std::string_view word) {
  if (word == "usr" || word == "user") return OwnerKind::kUser;
  if (word == "grp" || word == "group") return OwnerKind::kGroup;
  return word == "prj" || word == "project" ? std::optional(OwnerKind::kAccount) : std::nullopt;
}

// The lines on default limits and grace times, and those that -v adds.
bool is_lustre_aside(std::string_view line) {
  return line.find(" is using default ") != line.npos || line.starts_with("Total allocated ") ||
         line.starts_with("Block grace time");
}

class LustreReader {
 public:
  void read(std::size_t number, std::string_view line) {
    const Words words = words_of_row(line);
    if (words.empty() || is_lustre_aside(line)) return;
    if (line.find("Some errors happened") != line.npos) {
      // Without brackets, there is no telling which figure is wrong.
      if (!rows_.empty() && !has_brackets_) rows_.back().used_bytes.reset();
    } else if (words[0] == "Disk") {
      finish_title();
      read_title(number, line, words);
    } else if (words[0] == "Filesystem") {
      header_ = words;
    } else {
      read_row(number, line, words);
    }
  }

  QuotaRows finish() && {
    finish_title();
    return std::move(rows_);
  }

 private:
  void finish_title() const {
    if (unanswered_line_ != 0)
      throw line_error(unanswered_line_, "the report is cut short: no row follows this line");
  }

  // "Disk prj quotas", or "Disk quotas for grp owls (gid 500):".
  void read_title(std::size_t number, std::string_view line, const Words& words) {
    const bool is_of_one =
        words.size() >= 7 && words[1] == "quotas" && words.back().ends_with("):");
    const bool is_of_all = words.size() == 3 && words[2] == "quotas";
    owner_ = {.kind =
                  is_of_one || is_of_all ? lustre_kind(words[is_of_one ? 3 : 1]) : std::nullopt};
    if (!owner_.kind) throw unknown_line_error(number, line, kLustreTool);
    if (is_of_one) {
      const std::string_view last = words[words.size() - 3];
      owner_.name = owner_on_line(number, {words[4].data(), last.data() + last.size()});
      owner_.id = words.back().substr(0, words.back().size() - 2);
    }
    unanswered_line_ = number;
  }

  void read_row(std::size_t number, std::string_view line, Words words) {
    // A long mount point has a line to itself.
    if (words.size() == 1 && first_column_.empty()) {
      first_column_ = words[0];
      unanswered_line_ = unanswered_line_ == 0 ? number : unanswered_line_;
      return;
    }
    if (!first_column_.empty()) words.insert(words.begin(), std::exchange(first_column_, {}));
    // A name may have spaces, as "domain users" has.
    if (words.size() > header_.size() && header_.size() > 1 && header_[1] == "quota_id") {
      const auto end = words.end() - std::ssize(header_) + 2;
      words[1] = {words[1].data(), (end - 1)->data() + (end - 1)->size()};
      words.erase(words.begin() + 2, end);
    }
    if (words.size() != header_.size()) throw unknown_line_error(number, line, kLustreTool);
    unanswered_line_ = 0;
    const bool is_of_a_target =
        words[0].find("-OST") != line.npos || words[0].find("-MDT") != line.npos;
    if (is_of_a_target && !words[0].starts_with('/')) return;
    const auto cell = [&](std::initializer_list<std::string_view> names) {
      const auto found = std::ranges::find_first_of(header_, names);
      std::string_view text =
          found == header_.end() ? "" : words[static_cast<std::size_t>(found - header_.begin())];
      while (text.ends_with('*')) text.remove_suffix(1);
      return text;
    };
    const auto limit = [&](std::string_view text) {
      return text.empty() || text.starts_with('[') ? 0
                                                   : bytes_on_line(number, text, kLustreBlockBytes);
    };
    QuotaRow row = owner_;
    row.line = number;
    row.file_system = valid_utf8(words[0]);
    if (const std::string_view id = cell({"quota_id"}); !id.empty())
      row.id = row.name = owner_on_line(number, id);
    if (row.name.empty()) throw line_error(number, "no title above this row says whose it is");
    const std::string_view used = cell({"kbytes", "used"});
    const std::string_view soft = cell({"bquota", "quota"});
    if (!used.starts_with('[')) row.used_bytes = bytes_on_line(number, used, kLustreBlockBytes);
    // A quota that is merely unknown would lose its price, so the last reading is the better one.
    if (soft.starts_with('[')) row.used_bytes.reset();
    row.quota_bytes = quota_of(limit(soft), limit(cell({"blimit", "limit"})));
    row.files = parse_file_count(cell({"files"}));
    has_brackets_ = line.find('[') != line.npos;
    rows_.push_back(std::move(row));
  }

  Words header_ = columns_of_all_ids();
  QuotaRow owner_;  // What the last title says.
  std::string_view first_column_;
  std::size_t unanswered_line_ = 0;
  bool has_brackets_ = false;
  QuotaRows rows_;
};

}  // namespace

std::optional<QuotaRows> lustre_rows(std::string_view text) {
  if (!begins_with_line(text, [](std::string_view line) {
        const Words words = split(line, " \t", EmptyParts::kDrop);
        return (line.starts_with("Disk ") && line.find(" quotas") != line.npos &&
                words.size() >= 3 && (words[2] == "for" || lustre_kind(words[1]))) ||
               (line.starts_with('/') && words.size() == columns_of_all_ids().size()) ||
               (line.starts_with("Filesystem ") && line.find(" quota_id ") != line.npos);
      }))
    return std::nullopt;
  LustreReader reader;
  for_each_report_line(
      text, [&](std::size_t number, std::string_view line) { reader.read(number, line); });
  return std::move(reader).finish();
}

}  // namespace jobmeter
