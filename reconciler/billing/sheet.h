#pragma once

// A table as a spreadsheet saves it: CSV with commas, semicolons or tabs, below any title rows.

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace jobmeter {

// The other headings that a column may have, by the name that a row's cells go by.
using SheetColumns = std::map<std::string, std::vector<std::string>>;

struct SheetRow {
  std::size_t line = 0;
  std::map<std::string, std::string> cells;  // Trimmed; empty ones are absent.

  std::string cell(const std::string& column) const;
  // Says "line N: ...".
  std::runtime_error error(std::string_view cause) const;
};

struct Sheet {
  std::vector<SheetRow> rows;
  std::vector<std::string> ignored_headings;
};

// The header is the first row that has `key_column` and another of `columns`. `text` is UTF-8.
Sheet read_sheet(std::string_view text, const SheetColumns& columns, const std::string& key_column);

// Whether a cell is the label of a row that adds up the others: "Total:", "Sum" and the like.
bool is_total(std::string_view cell);

enum class DateOrder { kUnstated, kDayFirst, kMonthFirst };

enum class DecimalMark { kUnstated, kPoint, kComma };

// What a user has said of how a file writes dates and numbers.
struct SheetStyle {
  DateOrder date_order = DateOrder::kUnstated;
  DecimalMark decimal_mark = DecimalMark::kUnstated;
};

// "1234.5" of a number as a spreadsheet shows it, such as "1.234,5". Throws std::invalid_argument
// where its one mark could be either. What is no such number comes back as it is.
std::string plain_number(std::string_view text, DecimalMark mark);

// 1 to 12, of an English name or its first three letters, in lower case.
std::optional<std::int64_t> month_named(std::string_view word);

// YYYY-MM-DD of a date as a spreadsheet shows it. Throws std::invalid_argument where day and month
// could be either way round. What is no such date comes back as it is.
std::string iso_date(std::string_view text, DateOrder order);

// Throws std::runtime_error unless the bytes are text in that encoding.
std::string to_utf8(std::string bytes, const std::string& encoding);

}  // namespace jobmeter
