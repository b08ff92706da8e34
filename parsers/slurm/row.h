#pragma once

// One row of sacct's output, or one record of a jobcomp file, cut into its fields.

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "parsers/slurm/fields.h"

namespace jobmeter {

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
  bool is_usable() const;  // It has a job's id, and no more than kMostColumns.

  std::vector<Field> columns;
  std::string delimiter = "|";
  bool ends_in_delimiter = false;  // As with --parsable, rather than --parsable2.
};

inline constexpr std::size_t kMostColumns = 256;

// Nothing if the line is no header with a JobID or JobIDRaw.
std::optional<Layout> layout_of_header(std::string_view line);

std::size_t count_delimiters(std::string_view text, std::string_view delimiter);

// Nothing if `text` has too few delimiters, or too many and no column that may contain them.
std::optional<SlurmRow> parse_sacct_row(std::string_view text, const Layout& layout);

// Whether the text reaches the last key of a jobcomp record.
bool is_whole_jobcomp_record(std::string_view text);
std::optional<SlurmRow> parse_jobcomp_record(std::string_view text);

}  // namespace jobmeter
