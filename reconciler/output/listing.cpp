#include "reconciler/output/listing.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <ostream>

#include "parsers/values.h"

namespace jobmeter {
namespace {

std::string to_csv(const Cell& cell) {
  return cell.kind == Cell::Kind::kText ? csv_cell(cell.value) : cell.value;
}

void write_csv_row(std::ostream& out, const std::vector<Cell>& row) {
  std::string line;
  for (std::size_t i = 0; i < row.size(); ++i) line += (i == 0 ? "" : ",") + to_csv(row[i]);
  out << line << '\n';
}

std::string_view to_table_text(const Cell& cell) {
  if (cell.shown) return *cell.shown;
  return cell.kind == Cell::Kind::kUnknown ? std::string_view("-") : cell.value;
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
    : out_(out), format_(format), columns_(std::move(columns)), table_(columns_.size()) {
  std::vector<Cell> names;
  for (const Column& column : columns_) {
    table_.add_cell(column.heading);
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
      table_.add_cell(columns_[i].heading.empty() ? "" : to_table_text(row.at(i)));
      if (row.at(i).kind == Cell::Kind::kNumber) table_.align_right(i);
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
  if (format_ != Format::kTable) return;
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    if (columns_[i].heading.empty()) table_.hide(i);
  }
  table_.write(out_);
}

}  // namespace jobmeter
