#pragma once

// A table as a spreadsheet saves it: CSV with commas, semicolons or tabs, below any title rows.

#include <cstddef>
#include <map>
#include <set>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "reconciler/imports/sheet_dates.h"
#include "reconciler/imports/sheet_numbers.h"

namespace jobmeter {

// The other headings that a column may have, by the name that a row's cells go by.
using SheetColumns = std::map<std::string, std::vector<std::string>>;

using KeyColumns = std::vector<std::string>;

// Under this name stand the headings that are known, but not read.
inline constexpr const char* kUnreadColumns = "";

// Says "line N: ...".
std::runtime_error line_error(std::size_t line, std::string_view cause);

struct SheetRow {
  std::size_t line = 0;
  std::map<std::string, std::string> cells;  // Trimmed; empty ones are absent.

  std::string cell(const std::string& column) const;
  std::runtime_error error(std::string_view cause) const { return line_error(line, cause); }
};

struct Sheet {
  std::vector<SheetRow> rows;
  std::set<std::string> columns;  // Those that it has.
};

class UnknownHeadingError : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The header is the first row that has one of `key_columns` and another of `columns`. `text` is
// UTF-8. Any other heading is refused, unless it is among `own_headings` or begins with "x-".
Sheet read_sheet(std::string_view text, const SheetColumns& columns, const KeyColumns& key_columns,
                 const std::vector<std::string>& own_headings = {});

// Whether a cell is the label of a row that adds up the others: "Total:", "Sum" and the like.
bool is_total(std::string_view cell);

// What a user has said of how a file writes dates and numbers.
struct SheetStyle {
  DateOrder date_order = DateOrder::kUnstated;
  DecimalMark decimal_mark = DecimalMark::kUnstated;
  MidnightDay midnight_day = MidnightDay::kUnstated;
};

// Throws std::runtime_error unless the bytes are text in that encoding.
std::string to_utf8(std::string bytes, const std::string& encoding);

}  // namespace jobmeter
