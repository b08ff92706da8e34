#pragma once

// One row of sacct's output, or one record of a jobcomp file, cut into its fields.

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace jobmeter {

// The fields that jobmeter uses, by sacct's names. jobcomp's keys are mapped to these.
enum class Field : std::uint8_t {
  kJobId,
  kJobIdRaw,
  kCluster,
  kUser,
  kGroup,
  kAccount,
  kPartition,
  kQos,
  kSubmit,
  kEligible,
  kStart,
  kEnd,
  kElapsed,
  kElapsedRaw,
  kSuspended,
  kTimelimit,
  kTimelimitRaw,
  kState,
  kExitCode,
  kNodes,
  kAllocCpus,
  kAllocTres,
  kReqTres,
  kAllocGres,
  kReqMem,
  kNodeList,
  kTotalCpu,
  kUserCpu,
  kSystemCpu,
  kMaxRss,
  kEnergy,
  kJobName,
  kArrayJobId,
  kArrayTaskId,
  kHetJobId,
  kHetJobOffset,  // Only jobcomp has these four.
  kOtherText,     // Written by users, like the name.
  kOther,
};
inline constexpr std::size_t kFieldCount = static_cast<std::size_t>(Field::kOther) + 1;

std::string_view name_of(Field field);
Field field_named(std::string_view name);  // In any case.

struct SlurmRow {
  std::string_view& operator[](Field field) { return values[static_cast<std::size_t>(field)]; }
  std::string_view operator[](Field field) const { return values[static_cast<std::size_t>(field)]; }
  bool has(Field field) const { return (*this)[field].data() != nullptr; }  // Even if it is empty.

  std::array<std::string_view, kFieldCount> values;
  bool is_ambiguous = false;  // A user's text may have taken the place of a field.
};

// The columns of one export.
struct Layout {
  bool has(Field field) const;

  std::vector<Field> columns;
  std::string delimiter = "|";
  bool ends_in_delimiter = false;  // As with --parsable, rather than --parsable2.
};

inline constexpr std::size_t kMostColumns = 256;

// Nothing if the line is no header with a JobID or JobIDRaw.
std::optional<Layout> layout_of_header(std::string_view line);

constexpr bool is_users_text(Field field) {
  return field == Field::kJobName || field == Field::kOtherText;
}

std::size_t count_delimiters(std::string_view text, std::string_view delimiter);

// sacct escapes nothing, so delimiters that are too many belong to the user's text. Nothing if
// there are too few, or too many with no such column.
std::optional<SlurmRow> parse_sacct_row(std::string_view text, const Layout& layout);

// Whether the text reaches the last key of a jobcomp record.
bool is_whole_jobcomp_record(std::string_view text);
std::optional<SlurmRow> parse_jobcomp_record(std::string_view text);

}  // namespace jobmeter
