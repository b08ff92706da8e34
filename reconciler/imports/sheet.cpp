#include "reconciler/imports/sheet.h"

#include <fmt/format.h>
#include <iconv.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/predicate.hpp>
#include <cctype>
#include <cstdint>
#include <span>

#include "parsers/text.h"
#include "reconciler/imports/csv.h"
#include "reconciler/model/wording.h"

namespace jobmeter {
namespace {

// In lower case, with only its letters and digits.
std::string plain_word(std::string_view text) {
  std::string word;
  for (const unsigned char c : text) {
    if (std::isalnum(c) != 0) word += static_cast<char>(std::tolower(c));
  }
  return word;
}

// The column that a heading names, kUnreadColumns, or nothing if it is unknown.
std::optional<std::string> column_headed(const std::string& heading, const SheetColumns& columns,
                                         const std::vector<std::string>& own_headings) {
  const auto is_this = [&](const std::string& own) { return boost::iequals(own, heading); };
  if (heading == "#" || boost::istarts_with(heading, "x-") ||
      std::ranges::any_of(own_headings, is_this)) {
    return kUnreadColumns;
  }
  const std::string word = plain_word(heading);
  if (word.empty()) return std::nullopt;
  for (const auto& [name, aliases] : columns) {
    if (plain_word(name) == word || std::ranges::count(aliases, word) > 0) return name;
  }
  constexpr std::array<std::string_view, 9> kNeverNeeded = {
      "note", "notes", "comment", "comments", "remark", "remarks", "id", "setby", "setat"};
  if (std::ranges::count(kNeverNeeded, word) > 0) return kUnreadColumns;
  return std::nullopt;
}

using ColumnsByPlace = std::vector<std::optional<std::string>>;

std::string names_of_columns(const SheetColumns& columns, const KeyColumns& except = {}) {
  std::vector<std::string> names;
  for (const auto& [name, aliases] : columns) {
    if (name != kUnreadColumns && std::ranges::count(except, name) == 0) names.push_back(name);
  }
  return fmt::to_string(fmt::join(names, ", "));
}

// A column that was meant to be read, and is not, leaves a grant without its end.
void check_headings(const CsvRecord& header, const ColumnsByPlace& names,
                    const SheetColumns& columns) {
  const SheetRow row{header.line};
  if (!header.quote_fault.empty()) throw row.error(header.quote_fault);
  std::vector<std::string> unknown;
  for (std::size_t i = 0; i < names.size(); ++i) {
    const auto& name = names[i];
    if (!name && !header.cells[i].empty()) unknown.push_back(fmt::format("'{}'", header.cells[i]));
    if (name && name != kUnreadColumns && std::ranges::count(names, name) > 1)
      throw row.error(fmt::format("two columns stand for '{}'", *name));
  }
  if (unknown.empty()) return;
  throw UnknownHeadingError(fmt::format(
      "line {}: unknown heading{} {}; the headings are {}. To keep a column of your own, put 'x-' "
      "before its heading",
      header.line, unknown.size() > 1 ? "s" : "", first_few(unknown), names_of_columns(columns)));
}

// These would otherwise be taken for names.
void refuse_stand_ins(const SheetRow& row, const std::string& cell) {
  constexpr std::array<std::string_view, 9> kErrors = {
      "#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!", "#ERROR!"};
  constexpr std::array<std::string_view, 5> kDittos = {"\"", "''", "\u201D", "\u201C", "\u3003"};
  if (std::ranges::count(kErrors, cell) > 0 || cell.starts_with("###"))
    throw row.error(fmt::format("'{}' is a spreadsheet's error, and no value", cell));
  if (std::ranges::count(kDittos, cell) > 0)
    throw row.error("a cell has a ditto mark; write out what it stands for");
}

Sheet rows_below(const CsvRecord& header, std::span<const CsvRecord> records,
                 const ColumnsByPlace& names) {
  Sheet sheet;
  for (const auto& name : names) {
    if (name) sheet.columns.insert(*name);
  }
  for (const CsvRecord& record : records) {
    SheetRow row{record.line};
    if (!record.quote_fault.empty()) throw row.error(record.quote_fault);
    if (record.cells == header.cells || record.cells.front().starts_with("# ")) continue;
    for (std::size_t i = 0; i < record.cells.size(); ++i) {
      const std::string& cell = record.cells[i];
      if (cell.empty()) continue;
      if (i >= names.size()) throw row.error("there are more cells than headings");
      const auto& name = names[i];
      if (!name)
        throw row.error(fmt::format("'{}' is in column {}, which has no heading", cell, i + 1));
      if (name == kUnreadColumns) continue;
      refuse_stand_ins(row, cell);
      row.cells[*name] = cell;
    }
    if (!row.cells.empty()) sheet.rows.push_back(std::move(row));
  }
  return sheet;
}

}  // namespace

std::string SheetRow::cell(const std::string& column) const {
  const auto found = cells.find(column);
  return found == cells.end() ? "" : found->second;
}

std::runtime_error line_error(std::size_t line, std::string_view cause) {
  return std::runtime_error(fmt::format("line {}: {}", line, cause));
}

Sheet read_sheet(std::string_view text, const SheetColumns& columns, const KeyColumns& key_columns,
                 const std::vector<std::string>& own_headings) {
  const auto is_key = [&](const std::optional<std::string>& name) {
    return std::ranges::count(key_columns, name) > 0;
  };
  const auto is_second_column = [&](const std::optional<std::string>& name) {
    return name && name != kUnreadColumns && !is_key(name);
  };
  for (const char separator : {',', ';', '\t', '|'}) {
    const std::vector<CsvRecord> records = split_csv(without_byte_order_mark(text), separator);
    for (std::size_t i = 0; i < records.size(); ++i) {
      ColumnsByPlace names;
      for (const std::string& cell : records[i].cells)
        names.push_back(column_headed(cell, columns, own_headings));
      if (std::ranges::none_of(names, is_key) || std::ranges::none_of(names, is_second_column))
        continue;
      check_headings(records[i], names, columns);
      return rows_below(records[i], std::span(records).subspan(i + 1), names);
    }
  }
  throw std::runtime_error(fmt::format("no row has the heading '{}' and one of: {}",
                                       fmt::join(key_columns, "' or '"),
                                       names_of_columns(columns, key_columns)));
}

bool is_total(std::string_view cell) {
  constexpr std::array<std::string_view, 5> kLabels = {"total", "totals", "subtotal", "grandtotal",
                                                       "sum"};
  return std::ranges::count(kLabels, plain_word(cell)) > 0;
}

std::string to_utf8(std::string bytes, const std::string& encoding) {
  const iconv_t converter = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(converter) == -1) {
    throw std::runtime_error(fmt::format("there is no encoding '{}'", encoding));
  }
  std::string text(bytes.size() * 4, '\0');
  char* in = bytes.data();
  char* out = text.data();
  std::size_t in_left = bytes.size();
  std::size_t out_left = text.size();
  iconv(converter, &in, &in_left, &out, &out_left);
  iconv_close(converter);
  text.resize(text.size() - out_left);
  if (in_left == 0 && text.find('\0') == std::string::npos) return text;
  throw std::runtime_error(fmt::format(
      "this is not {} text; save it as \"CSV UTF-8\", or give --encoding windows-1252, utf-16 or "
      "whichever it is",
      encoding));
}

}  // namespace jobmeter
