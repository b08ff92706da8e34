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
    : out_(out), format_(format), columns_(std::move(columns)), holds_numbers_(columns_.size()) {
  std::vector<Cell> names;
  auto& headings = table_rows_.emplace_back();
  for (const Column& column : columns_) {
    names.emplace_back(column.name);
    headings.push_back(printable(column.heading));
  }
  if (format_ == Format::kCsv) write_csv_row(out_, names);
}

void Listing::add(const std::vector<Cell>& row) {
  if (format_ == Format::kCsv) {
    write_csv_row(out_, row);
  } else if (format_ == Format::kJson) {
    out_ << (row_count_ == 0 ? "[\n" : ",\n") << to_json_object(columns_, row);
  } else {
    auto& texts = table_rows_.emplace_back(columns_.size());
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      if (!columns_[i].heading.empty()) texts[i] = to_table_text(row.at(i));
      if (row.at(i).kind == Cell::Kind::kNumber) holds_numbers_[i] = true;
    }
  }
  ++row_count_;
}

void Listing::finish() {
  if (format_ == Format::kJson) out_ << (row_count_ == 0 ? "[]\n" : "\n]\n");
  if (format_ == Format::kTable) write_table();
}

void Listing::write_table() const {
  std::vector<std::size_t> widths(columns_.size());
  for (const auto& row : table_rows_) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      widths[i] = std::max(widths[i], character_count(row[i]));
    }
  }
  for (const auto& row : table_rows_) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (columns_[i].heading.empty()) continue;
      const std::string padding(widths[i] - character_count(row[i]), ' ');
      line += (holds_numbers_[i] ? padding + row[i] : row[i] + padding) + "  ";
    }
    line.erase(line.find_last_not_of(' ') + 1);
    out_ << line << '\n';
  }
}

}  // namespace jobmeter
