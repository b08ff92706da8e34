#pragma once

// Rows for terminals and spreadsheets. In both, control characters in a cell are spelled out.

#include <iosfwd>
#include <string>
#include <string_view>
#include <vector>

namespace jobmeter {

// Columns as wide as their widest cell, two spaces apart.
class TextTable {
 public:
  explicit TextTable(std::size_t column_count) : columns_(column_count) {}

  // Fills the table row by row, from the left. The first row is the headings.
  void add_cell(std::string_view text);
  void align_right(std::size_t column) { columns_.at(column).is_right_aligned = true; }
  void hide(std::size_t column) { columns_.at(column).is_hidden = true; }
  void write(std::ostream& out) const;

 private:
  struct Layout {
    std::size_t width = 0;
    bool is_right_aligned = false;
    bool is_hidden = false;
  };

  std::vector<Layout> columns_;
  std::size_t cell_count_ = 0;
  std::string cells_;  // Each ends with a newline, which printable text never has.
};

// Quotes `text` if need be, and disarms formulas: =1+1 becomes '=1+1. Do not pass numbers, since
// -1 would become '-1.
std::string csv_cell(std::string_view text);

}  // namespace jobmeter
