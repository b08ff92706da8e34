#include "parsers/slurm/row.h"

#include <algorithm>
#include <utility>

#include "parsers/slurm/alignment.h"
#include "parsers/x3.h"

namespace jobmeter {
namespace {

using namespace grammar;

using FieldAlias = std::pair<std::string_view, Field>;

// The rest of its keys are sacct's names, or are not used.
constexpr auto kJobcompKeys = std::to_array<FieldAlias>({{"JobId", Field::kJobIdRaw},
                                                         {"UserId", Field::kUser},
                                                         {"GroupId", Field::kGroup},
                                                         {"Name", Field::kJobName},
                                                         {"JobState", Field::kState},
                                                         {"TimeLimit", Field::kTimelimitRaw},
                                                         {"StartTime", Field::kStart},
                                                         {"EndTime", Field::kEnd},
                                                         {"NodeCnt", Field::kNodes},
                                                         {"ProcCnt", Field::kAllocCpus},
                                                         {"WorkDir", Field::kOtherText},
                                                         {"Tres", Field::kReqTres},
                                                         {"Gres", Field::kReqGres},
                                                         {"SubmitTime", Field::kSubmit},
                                                         {"EligibleTime", Field::kEligible},
                                                         {"ReservationName", Field::kReservation},
                                                         {"PackJobId", Field::kHetJobId},
                                                         {"PackJobOffset", Field::kHetJobOffset}});

// Collects the pieces between delimiters.
struct Pieces {
  std::size_t piece_length(std::string_view rest) const {
    return std::min(delimiter.size() == 1 ? rest.find(delimiter[0]) : rest.find(delimiter),
                    rest.size());
  }
  std::size_t delimiter_length(std::string_view rest) const {
    return rest.empty() ? kNoMatch : delimiter.size();
  }
  void add(std::string_view piece) { all.push_back(piece); }

  std::string_view delimiter;
  std::vector<std::string_view> all;
};

const auto kPieces = x3::raw[Measured<&Pieces::piece_length>()][kCall<&Pieces::add>] %
                     Measured<&Pieces::delimiter_length>();

std::vector<std::string_view> split_at(std::string_view text, std::string_view delimiter,
                                       std::size_t expected = 0) {
  Pieces pieces{delimiter};
  pieces.all.reserve(expected);
  parses_start(text, kPieces, pieces);
  return std::move(pieces.all);
}

// A name may be followed by the width that it was asked for with, as in JobName%40.
std::optional<Layout> layout_with(std::string_view line, std::string_view delimiter) {
  Layout layout{.delimiter = std::string(delimiter),
                .ends_in_delimiter = line.ends_with(delimiter)};
  if (layout.ends_in_delimiter) line.remove_suffix(delimiter.size());
  for (std::string_view name : split_at(line, delimiter)) {
    name = name.substr(0, name.find('%'));
    if (name.empty() || run_length<is_letter>(name) != name.size()) return std::nullopt;
    layout.columns.push_back(field_named(name));
  }
  return layout.is_usable() ? std::optional(layout) : std::nullopt;
}

struct JobcompFields {
  void set_key(std::string_view key_and_equals) {
    const std::string_view key = key_and_equals.substr(0, key_and_equals.size() - 1);
    const auto* const alias = std::ranges::find(kJobcompKeys, key, &FieldAlias::first);
    field = alias == kJobcompKeys.end() ? field_named(key) : alias->second;
    if (alias == kJobcompKeys.end() && field == Field::kOtherText) field = Field::kOther;  // WcKey.
  }

  // A user's text runs to the key that follows it. That is ambiguous if it holds this key too.
  std::size_t value_length(std::string_view rest) {
    if (field == Field::kReqGres && rest.starts_with("PER_"))  // Such lists have blanks.
      return std::min(rest.find(" Account="), rest.size());
    if (!is_users_text(field)) return std::min(rest.find(' '), rest.size());
    const std::string_view next_key = field == Field::kJobName ? " JobState=" : " ReservationName=";
    row.is_ambiguous = row.is_ambiguous || rest.find(next_key) != rest.rfind(next_key);
    return rest.rfind(next_key);
  }

  void set_value(std::string_view value) {
    if (field == Field::kUser || field == Field::kGroup) value = value.substr(0, value.rfind('('));
    row[field] = value;
  }

  SlurmRow row;
  Field field = Field::kOther;
};

constexpr bool is_word_byte(char c) { return c != ' '; }

const auto kJobcompField =
    x3::raw[RunOf<is_letter>() >> '='][kCall<&JobcompFields::set_key>] >>
    x3::raw[Measured<&JobcompFields::value_length>()][kCall<&JobcompFields::set_value>];
const auto kJobcompRecord = (kJobcompField | RunOf<is_word_byte>()) % +x3::lit(' ');

}  // namespace

bool Layout::has(Field field) const { return std::ranges::count(columns, field) > 0; }

bool Layout::is_usable() const {
  return (has(Field::kJobId) || has(Field::kJobIdRaw)) && columns.size() <= kMostColumns;
}

// The delimiter follows the first name. Of those that fit, the right one leaves the fewest unknown.
std::optional<Layout> layout_of_header(std::string_view line) {
  constexpr std::size_t kLongestDelimiter = 64;
  constexpr std::size_t kLongestHeader = kMostColumns * (kLongestDelimiter + 32);
  const std::size_t first_length =
      line.find_first_not_of("%0123456789", run_length<is_letter>(line));
  if (first_length == line.npos || line.size() > kLongestHeader) return std::nullopt;
  const auto unknown = [](const Layout& layout) {
    return std::ranges::count(layout.columns, Field::kOther);
  };
  const auto score = [&](const Layout& layout) {
    return std::pair(std::ssize(layout.columns) - unknown(layout), -unknown(layout));
  };
  std::optional<Layout> best;
  for (std::size_t length = 1; length <= std::min(kLongestDelimiter, line.size() - first_length);
       ++length) {
    const auto layout = layout_with(line, line.substr(first_length, length));
    if (layout && (!best || score(*layout) > score(*best))) best = layout;
  }
  return best;
}

std::size_t count_delimiters(std::string_view text, std::string_view delimiter) {
  if (delimiter.size() == 1)
    return static_cast<std::size_t>(std::ranges::count(text, delimiter[0]));
  std::size_t count = 0;
  for (std::size_t at = 0; (at = text.find(delimiter, at)) != text.npos; at += delimiter.size())
    ++count;
  return count;
}

std::optional<SlurmRow> parse_sacct_row(std::string_view text, const Layout& layout) {
  const std::vector<Field>& columns = layout.columns;
  if (layout.ends_in_delimiter) {
    if (!text.ends_with(layout.delimiter)) return std::nullopt;
    text.remove_suffix(layout.delimiter.size());
  }
  const std::vector<std::string_view> pieces = split_at(text, layout.delimiter, columns.size());
  if (pieces.size() < columns.size()) return std::nullopt;
  if (pieces.size() > columns.size()) return aligned_row(pieces, layout);
  std::optional<SlurmRow> row(std::in_place);
  for (std::size_t i = 0; i < columns.size(); ++i) (*row)[columns[i]] = pieces[i];
  return row;
}

bool is_whole_jobcomp_record(std::string_view text) {
  text = text.substr(0, text.find_last_not_of(' ') + 1);
  const std::string_view last_word = text.substr(text.rfind(' ') + 1);
  return last_word.starts_with("ExitCode=") && last_word.find(':') < last_word.size() - 1;
}

std::optional<SlurmRow> parse_jobcomp_record(std::string_view text) {
  JobcompFields fields;
  if (!text.starts_with("JobId=") || !is_whole_jobcomp_record(text)) return std::nullopt;
  parses_start(text, kJobcompRecord, fields);
  return fields.row;
}

}  // namespace jobmeter
