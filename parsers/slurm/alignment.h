#pragma once

// sacct escapes nothing, so a row may have more pieces than it has columns. This finds out which
// values contain the delimiter, by the forms that the other columns' values must have.

#include <optional>
#include <span>
#include <string_view>

#include "parsers/slurm/row.h"

namespace jobmeter {

// Whether sacct could print `text` in that column. In doubt the answer is yes: if a true value were
// refused, a user could make a false reading of their row the only one that fits.
bool fits_column(Field field, std::string_view text);

// `pieces` point into one text, and outnumber the columns. The row is ambiguous unless all readings
// that fit agree on its fields, the job's name aside. Nothing if no column may contain the
// delimiter.
std::optional<SlurmRow> aligned_row(std::span<const std::string_view> pieces, const Layout& layout);

}  // namespace jobmeter
