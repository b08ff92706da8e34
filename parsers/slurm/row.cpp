#include "parsers/slurm/row.h"

#include <algorithm>
#include <utility>

#include "parsers/x3.h"

namespace jobmeter {
namespace {

using namespace grammar;

constexpr std::array<std::string_view, kFieldCount - 2> kFieldNames = {"JobID",
                                                                       "JobIDRaw",
                                                                       "Cluster",
                                                                       "User",
                                                                       "Group",
                                                                       "Account",
                                                                       "Partition",
                                                                       "QOS",
                                                                       "Submit",
                                                                       "Eligible",
                                                                       "Start",
                                                                       "End",
                                                                       "Elapsed",
                                                                       "ElapsedRaw",
                                                                       "Suspended",
                                                                       "Timelimit",
                                                                       "TimelimitRaw",
                                                                       "State",
                                                                       "ExitCode",
                                                                       "NNodes",
                                                                       "AllocCPUS",
                                                                       "AllocTRES",
                                                                       "ReqTRES",
                                                                       "AllocGRES",
                                                                       "ReqMem",
                                                                       "NodeList",
                                                                       "TotalCPU",
                                                                       "UserCPU",
                                                                       "SystemCPU",
                                                                       "MaxRSS",
                                                                       "ConsumedEnergyRaw",
                                                                       "JobName",
                                                                       "ArrayJobId",
                                                                       "ArrayTaskId",
                                                                       "HetJobId",
                                                                       "HetJobOffset"};

using FieldAlias = std::pair<std::string_view, Field>;

constexpr auto kSacctAliases = std::to_array<FieldAlias>({{"NCPUS", Field::kAllocCpus},
                                                          {"AllocNodes", Field::kNodes},
                                                          {"Comment", Field::kOtherText},
                                                          {"WorkDir", Field::kOtherText},
                                                          {"SubmitLine", Field::kOtherText},
                                                          {"Constraints", Field::kOtherText},
                                                          {"Extra", Field::kOtherText},
                                                          {"AdminComment", Field::kOtherText},
                                                          {"SystemComment", Field::kOtherText},
                                                          {"StdIn", Field::kOtherText},
                                                          {"StdOut", Field::kOtherText},
                                                          {"StdErr", Field::kOtherText}});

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
                                                         {"Gres", Field::kAllocGres},
                                                         {"SubmitTime", Field::kSubmit},
                                                         {"EligibleTime", Field::kEligible},
                                                         {"PackJobId", Field::kHetJobId},
                                                         {"PackJobOffset", Field::kHetJobOffset}});

bool same_in_any_case(std::string_view one, std::string_view other) {
  return std::ranges::equal(one, other, [](char a, char b) { return (a | 0x20) == (b | 0x20); });
}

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
  const bool has_id = layout.has(Field::kJobId) || layout.has(Field::kJobIdRaw);
  return has_id && layout.columns.size() <= kMostColumns ? std::optional(layout) : std::nullopt;
}

// With a comma as the delimiter, host lists and TRES hold it too. sacct sorts a TRES list by name.
void rejoin_lists(std::vector<std::string_view>& pieces, const Layout& layout) {
  for (std::size_t i = 0; i < layout.columns.size() && pieces.size() > layout.columns.size();) {
    const std::string_view piece = pieces[i];
    const std::string_view next = pieces[i + 1];
    const bool in_brackets =
        !is_users_text(layout.columns[i]) && piece.rfind('[') + 1 > piece.rfind(']') + 1;
    const bool in_tres =
        (layout.columns[i] == Field::kAllocTres || layout.columns[i] == Field::kReqTres) &&
        !piece.empty() && next.find('=') != next.npos && next > piece.substr(piece.rfind(',') + 1);
    if (!in_brackets && !in_tres) {
      ++i;
      continue;
    }
    pieces[i] = {piece.data(), next.data() + next.size()};
    pieces.erase(pieces.begin() + static_cast<std::ptrdiff_t>(i) + 1);
  }
}

struct JobcompFields {
  void set_key(std::string_view key_and_equals) {
    const std::string_view key = key_and_equals.substr(0, key_and_equals.size() - 1);
    const auto* const alias = std::ranges::find(kJobcompKeys, key, &FieldAlias::first);
    field = alias == kJobcompKeys.end() ? field_named(key) : alias->second;
  }

  // A user's text runs to the key that follows it. That is ambiguous if it holds this key too.
  std::size_t value_length(std::string_view rest) {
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

std::string_view name_of(Field field) { return kFieldNames.at(static_cast<std::size_t>(field)); }

Field field_named(std::string_view name) {
  for (std::size_t i = 0; i < kFieldNames.size(); ++i) {
    if (same_in_any_case(kFieldNames[i], name)) return static_cast<Field>(i);
  }
  for (const auto& [alias, field] : kSacctAliases) {
    if (same_in_any_case(alias, name)) return field;
  }
  return Field::kOther;
}

bool Layout::has(Field field) const { return std::ranges::count(columns, field) > 0; }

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
  std::vector<std::string_view> pieces = split_at(text, layout.delimiter, columns.size());
  if (layout.delimiter == ",") rejoin_lists(pieces, layout);
  if (pieces.size() < columns.size()) return std::nullopt;
  std::optional<SlurmRow> row(std::in_place);
  if (pieces.size() > columns.size()) {
    const auto first = std::ranges::find_if(columns, is_users_text);
    if (first == columns.end()) return std::nullopt;
    const auto last = std::find_if(columns.rbegin(), columns.rend(), is_users_text).base();
    row->is_ambiguous =
        std::any_of(first, last, [](Field field) { return field < Field::kJobName; });
    const auto text_column =
        layout.has(Field::kJobName) ? std::ranges::find(columns, Field::kJobName) : first;
    const auto from = pieces.begin() + (text_column - columns.begin());
    const auto to = from + (std::ssize(pieces) - std::ssize(columns));
    *from = {from->data(), to->data() + to->size()};
    pieces.erase(from + 1, to + 1);
  }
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
