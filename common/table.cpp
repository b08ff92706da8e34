#include "common/table.h"

#include <algorithm>
#include <ostream>

#include "parsers/text.h"

namespace jobmeter {
namespace {

std::size_t character_count(std::string_view utf8) {
  return static_cast<std::size_t>(
      std::ranges::count_if(utf8, [](unsigned char byte) { return (byte & 0xC0) != 0x80; }));
}

}  // namespace

void TextTable::add_cell(std::string_view text) {
  const std::string cell = printable(text);
  std::size_t& width = columns_[cell_count_++ % columns_.size()].width;
  width = std::max(width, character_count(cell));
  cells_.append(cell).push_back('\n');
}

void TextTable::write(std::ostream& out) const {
  for (std::string_view rest = cells_; !rest.empty();) {
    std::string line;
    for (const Layout& column : columns_) {
      const std::string_view text = rest.substr(0, rest.find('\n'));
      rest.remove_prefix(std::min(text.size() + 1, rest.size()));
      if (column.is_hidden) continue;
      const std::size_t padding = column.width - character_count(text);
      const std::size_t before = column.is_right_aligned ? padding : 0;
      line.append(before, ' ').append(text).append(padding - before + 2, ' ');
    }
    line.erase(line.find_last_not_of(' ') + 1);
    out << line << '\n';
  }
}

std::string csv_cell(std::string_view text) {
  std::string cell = printable(text);
  // A spreadsheet would run these as a formula, quoted or not.
  const std::size_t first = cell.find_first_not_of(' ');
  if (first != std::string::npos && std::string_view("=+-@").find(cell[first]) != cell.npos) {
    cell.insert(0, "'");
  }
  if (cell.find_first_of(",;\"") == std::string::npos) return cell;
  std::string quoted = "\"";
  for (const char c : cell) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

}  // namespace jobmeter
