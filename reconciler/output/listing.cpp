#include "reconciler/output/listing.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <ostream>

#include "parsers/text.h"
#include "parsers/values.h"

namespace jobmeter {
namespace {

std::string to_csv(const Cell& cell) {
  if (cell.kind != Cell::Kind::kText) return cell.value;
  std::string text = printable(cell.value);
  // A spreadsheet would run these as a formula, quoted or not.
  const std::size_t first = text.find_first_not_of(' ');
  if (first != std::string::npos && std::string_view("=+-@").find(text[first]) != text.npos) {
    text.insert(0, "'");
  }
  if (text.find_first_of(",;\"") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

void write_csv_row(std::ostream& out, const std::vector<Cell>& row) {
  std::string line;
  for (std::size_t i = 0; i < row.size(); ++i) line += (i == 0 ? "" : ",") + to_csv(row[i]);
  out << line << '\n';
}

std::string to_table_text(const Cell& cell) {
  if (cell.shown) return printable(*cell.shown);
  return cell.kind == Cell::Kind::kUnknown ? "-" : printable(cell.value);
}

std::size_t character_count(std::string_view utf8) {
  return static_cast<std::size_t>(
      std::ranges::count_if(utf8, [](unsigned char byte) { return (byte & 0xC0) != 0x80; }));
}

}  // namespace

Cell Cell::number(std::string digits) {
  Cell cell(std::move(digits));
  cell.kind = Kind::kNumber;
  return cell;
}

Cell Cell::decimal(std::optional<double> number, int decimals) {
  if (!number || !std::isfinite(*number)) return {};
  return Cell::number(fmt::format("{:.{}f}", *number, decimals));
}

Cell Cell::duration(std::optional<std::int64_t> seconds) {
  return seconds ? Cell(*seconds).shown_as(format_duration(*seconds)) : Cell();
}

Cell Cell::shown_as(std::string text) && {
  shown = std::move(text);
  return std::move(*this);
}

Cell Cell::linked_to(std::string url) && {
  link = std::move(url);
  return std::move(*this);
}

std::string to_json(const Cell& cell) {
  if (cell.kind == Cell::Kind::kUnknown) return "null";
  if (cell.kind == Cell::Kind::kNumber) return cell.value;
  return nlohmann::json(cell.value).dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
}

std::string to_json_object(const std::vector<Column>& columns, const std::vector<Cell>& row) {
  std::string object = "{";
  for (std::size_t i = 0; i < columns.size(); ++i) {
    object += fmt::format("{}\"{}\": {}", i == 0 ? "" : ", ", columns[i].name, to_json(row.at(i)));
  }
  return object + "}";
}

Listing::Listing(std::ostream& out, Format format, std::vector<Column> columns)
    : out_(out),
      format_(format),
      columns_(std::move(columns)),
      widths_(columns_.size()),
      holds_numbers_(columns_.size()) {
  std::vector<Cell> names;
  for (const Column& column : columns_) {
    add_to_table(names.size(), printable(column.heading));
    names.emplace_back(column.name);
  }
  if (format_ == Format::kCsv) write_csv_row(out_, names);
}

void Listing::add(const std::vector<Cell>& row) {
  if (format_ == Format::kCsv) {
    write_csv_row(out_, row);
  } else if (format_ == Format::kJson) {
    out_ << (row_count_ == 0 ? "[\n" : ",\n") << to_json_object(columns_, row);
  } else {
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      add_to_table(i, columns_[i].heading.empty() ? "" : to_table_text(row.at(i)));
      if (row.at(i).kind == Cell::Kind::kNumber) holds_numbers_[i] = true;
    }
  }
  ++row_count_;
}

void Listing::leave_out_of_table(const std::vector<std::string>& names) {
  for (Column& column : columns_) {
    if (std::ranges::count(names, column.name) > 0) column.heading.clear();
  }
}

void Listing::finish() {
  if (format_ == Format::kJson) out_ << (row_count_ == 0 ? "[]\n" : "\n]\n");
  if (format_ == Format::kTable) write_table();
}

void Listing::add_to_table(std::size_t column, std::string_view text) {
  widths_[column] = std::max(widths_[column], character_count(text));
  table_cells_.append(text).push_back('\n');
}

void Listing::write_table() const {
  for (std::string_view rest = table_cells_; !rest.empty();) {
    std::string line;
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      const std::string_view text = rest.substr(0, rest.find('\n'));
      rest.remove_prefix(text.size() + 1);
      if (columns_[i].heading.empty()) continue;
      const std::size_t padding = widths_[i] - character_count(text);
      const std::size_t before = holds_numbers_[i] ? padding : 0;
      line.append(before, ' ').append(text).append(padding - before + 2, ' ');
    }
    line.erase(line.find_last_not_of(' ') + 1);
    out_ << line << '\n';
  }
}

}  // namespace jobmeter
