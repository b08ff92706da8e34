#include "reconciler/imports/csv.h"

#include <algorithm>

#include "parsers/typed_text.h"

namespace jobmeter {
namespace {

std::string tidy_cell(std::string_view text) {
  text = without_outer_spaces(text);
  if (text == "-" || text == "n/a" || text == "N/A") return "";
  // Our own CSV puts this mark before what a spreadsheet would take for a formula.
  if (text.size() > 1 && text[0] == '\'' && text.find_first_of("=+-@") == 1) text.remove_prefix(1);
  return with_plain_spaces(text);
}

struct RawCell {
  std::string text;
  bool has_text_after_quote = false;
};

// In prose, such as an address, a space follows the comma.
std::size_t cell_breaks_in(std::string_view line, char separator) {
  std::size_t count = 0;
  for (std::size_t i = 0; i < line.size(); ++i) {
    if (line[i] == separator && line.substr(i + 1, 1) != " ") ++count;
  }
  return count;
}

// Two stray quotes, such as ditto marks, make one cell of all that lies between them.
bool has_swallowed_cells(const std::vector<RawCell>& cells, std::size_t column, char separator) {
  const std::string_view text = cells[column].text;
  const bool closed_at_a_cells_start = without_outer_spaces(text).ends_with(separator) ||
                                       (separator == '\t' && text.ends_with(separator));
  const std::size_t first_break = text.find_first_of("\r\n");
  if (first_break == std::string_view::npos)
    return closed_at_a_cells_start && text.starts_with(separator);
  if (closed_at_a_cells_start || cells[column].has_text_after_quote) return true;
  // Without the quotes, its first and last lines would be whole rows.
  return cells.size() > 1 &&
         cell_breaks_in(text.substr(0, first_break), separator) == cells.size() - 1 - column &&
         cell_breaks_in(text.substr(text.find_last_of("\r\n")), separator) == column;
}

CsvRecord record_of_cells(std::size_t line, const std::vector<RawCell>& cells, char separator) {
  CsvRecord record{.line = line};
  for (std::size_t column = 0; column < cells.size(); ++column) {
    record.cells.push_back(tidy_cell(cells[column].text));
    if (has_swallowed_cells(cells, column, separator))
      record.quote_fault = "a stray quote, such as a ditto mark, takes in the cells after it";
  }
  return record;
}

}  // namespace

std::vector<CsvRecord> split_csv(std::string_view text, char separator) {
  std::vector<CsvRecord> records;
  std::vector<RawCell> cells(1);
  std::size_t line = 1;
  std::size_t first_line = 1;
  bool quoted = false;
  bool was_quoted = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (text.substr(i, 2) == "\r\n") continue;
    const bool ends_line = c == '\n' || c == '\r';
    if (ends_line) ++line;
    RawCell& cell = cells.back();
    if (quoted && text.substr(i, 2) == "\"\"") {
      cell.text += text[++i];
    } else if (c == '"' && (quoted || cell.text.find_first_not_of(' ') == std::string::npos)) {
      quoted = !quoted;
      was_quoted = true;
    } else if (quoted || (c != separator && !ends_line)) {
      cell.text += c;
      if (was_quoted && !quoted && c != ' ') cell.has_text_after_quote = true;
    } else {
      if (ends_line) {
        records.push_back(record_of_cells(first_line, cells, separator));
        cells.clear();
        first_line = line;
      }
      cells.emplace_back();
      was_quoted = false;
    }
  }
  records.push_back(record_of_cells(first_line, cells, separator));
  if (quoted) records.back().quote_fault = "a quote is never closed";
  return records;
}

}  // namespace jobmeter
