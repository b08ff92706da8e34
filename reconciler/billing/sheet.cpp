#include "reconciler/billing/sheet.h"

#include <fmt/format.h>
#include <iconv.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/erase.hpp>
#include <cctype>
#include <cstdint>

#include "parsers/text.h"
#include "parsers/values.h"

namespace jobmeter {
namespace {

struct CsvRecord {
  std::size_t line = 0;
  std::vector<std::string> cells;
  bool quote_left_open = false;
};

// Without the spaces at its ends, the no-break and zero-width ones of pasted text among them.
// A cell that says it has no value is empty.
std::string trimmed_cell(std::string_view text) {
  constexpr std::array<std::string_view, 7> kSpaces = {" ",      "\t",     "\r",    "\n",
                                                       "\u00A0", "\u200B", "\uFEFF"};
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view space : kSpaces) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  if (text == "-" || text == "n/a" || text == "N/A") return "";
  // Our own CSV puts this mark before what a spreadsheet would take for a formula.
  if (text.size() > 1 && text[0] == '\'' && text.find_first_of("=+-@") == 1) text.remove_prefix(1);
  return std::string(text);
}

std::vector<CsvRecord> split_csv(std::string_view text, char separator) {
  std::vector<CsvRecord> records = {{.line = 1}};
  std::string cell;
  std::size_t line = 1;
  bool quoted = false;
  const auto end_cell = [&] {
    records.back().cells.push_back(trimmed_cell(cell));
    cell.clear();
  };
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (text.substr(i, 2) == "\r\n") continue;
    const bool ends_line = c == '\n' || c == '\r';
    if (ends_line) ++line;
    if (quoted && text.substr(i, 2) == "\"\"") {
      cell += text[++i];
    } else if (c == '"' && (quoted || cell.find_first_not_of(' ') == std::string::npos)) {
      quoted = !quoted;
    } else if (quoted || (c != separator && !ends_line)) {
      cell += c;
    } else {
      end_cell();
      if (ends_line) records.push_back({.line = line});
    }
  }
  end_cell();
  records.back().quote_left_open = quoted;
  return records;
}

// In lower case, with only its letters and digits.
std::string plain_word(std::string_view text) {
  std::string word;
  for (const unsigned char c : text) {
    if (std::isalnum(c) != 0) word += static_cast<char>(std::tolower(c));
  }
  return word;
}

// The column that each cell of a header names, or "".
std::vector<std::string> columns_named(const CsvRecord& header, const SheetColumns& columns) {
  std::vector<std::string> names;
  for (const std::string& cell : header.cells) {
    const std::string heading = plain_word(cell);
    const auto found = std::ranges::find_if(columns, [&](const auto& column) {
      return plain_word(column.first) == heading || std::ranges::count(column.second, heading) > 0;
    });
    names.push_back(found == columns.end() ? "" : found->first);
  }
  return names;
}

Sheet rows_below(const std::vector<CsvRecord>& records, std::size_t header_index,
                 const std::vector<std::string>& names) {
  const CsvRecord& header = records[header_index];
  Sheet sheet;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (names[i].empty()) {
      if (!header.cells[i].empty()) sheet.ignored_headings.push_back(header.cells[i]);
    } else if (std::ranges::count(names, names[i]) > 1) {
      throw SheetRow{header.line}.error(fmt::format("two columns stand for '{}'", names[i]));
    }
  }
  for (std::size_t index = header_index + 1; index < records.size(); ++index) {
    const CsvRecord& record = records[index];
    if (record.cells == header.cells || record.cells.front().starts_with("# ")) continue;
    SheetRow row{record.line};
    if (record.quote_left_open) throw row.error("a quote is never closed");
    for (std::size_t i = 0; i < record.cells.size(); ++i) {
      if (record.cells[i].empty()) continue;
      if (i >= names.size()) throw row.error("there are more cells than headings");
      if (!names[i].empty()) row.cells[names[i]] = record.cells[i];
    }
    if (!row.cells.empty()) sheet.rows.push_back(std::move(row));
  }
  return sheet;
}

// The runs of digits and of letters, up to any time of day.
std::vector<std::string> date_words(std::string_view text) {
  std::vector<std::string> words;
  int previous = 0;
  for (const unsigned char c : text) {
    const int sort = std::isdigit(c) != 0 ? 1 : (std::isalpha(c) != 0 ? 2 : 0);
    if (sort != 0 && sort != previous) words.emplace_back();
    if (sort != 0) words.back() += static_cast<char>(std::tolower(c));
    previous = sort;
  }
  if (words.size() > 3 && text.find(':') != std::string_view::npos) words.resize(3);
  return words;
}

// The mark that the number's own form shows to be the decimal one.
char evident_decimal_mark(const std::string& number) {
  const std::size_t last = number.find_last_of(".,");
  if (last == std::string::npos) return '.';
  const char mark = number[last];
  if (number.find(mark) != last) return mark == '.' ? ',' : '.';
  const bool could_group = number.size() - last == 4 && last >= 1 && last <= 3 &&
                           number[0] != '0' && number.find_first_of(".,") == last;
  if (!could_group) return mark;
  throw std::invalid_argument(
      fmt::format("'{}' could be two numbers; give --decimal-mark point or comma", number));
}

}  // namespace

std::string SheetRow::cell(const std::string& column) const {
  const auto found = cells.find(column);
  return found == cells.end() ? "" : found->second;
}

std::runtime_error SheetRow::error(std::string_view cause) const {
  return std::runtime_error(fmt::format("line {}: {}", line, cause));
}

Sheet read_sheet(std::string_view text, const SheetColumns& columns,
                 const std::string& key_column) {
  for (const char separator : {',', ';', '\t', '|'}) {
    const std::vector<CsvRecord> records = split_csv(without_byte_order_mark(text), separator);
    for (std::size_t i = 0; i < records.size(); ++i) {
      const std::vector<std::string> names = columns_named(records[i], columns);
      const auto known = std::ssize(names) - std::ranges::count(names, "");
      if (known > 1 && std::ranges::count(names, key_column) > 0) {
        return rows_below(records, i, names);
      }
    }
  }
  std::vector<std::string> others;
  for (const auto& [name, aliases] : columns) {
    if (name != key_column) others.push_back(name);
  }
  throw std::runtime_error(fmt::format("no row has the heading '{}' and one of: {}", key_column,
                                       fmt::join(others, ", ")));
}

bool is_total(std::string_view cell) {
  constexpr std::array<std::string_view, 5> kLabels = {"total", "totals", "subtotal", "grandtotal",
                                                       "sum"};
  return std::ranges::count(kLabels, plain_word(cell)) > 0;
}

std::optional<std::int64_t> month_named(std::string_view word) {
  constexpr std::array<std::string_view, 12> kMonths = {"jan", "feb", "mar", "apr", "may", "jun",
                                                        "jul", "aug", "sep", "oct", "nov", "dec"};
  const auto* const found = std::ranges::find(kMonths, word.substr(0, 3));
  return found == kMonths.end() ? std::nullopt : std::optional(found - kMonths.begin() + 1);
}

std::string plain_number(std::string_view text, DecimalMark mark) {
  std::string number(text);
  for (const char* space : {" ", "'", "\u00A0", "\u202F", "\u2019"})
    boost::erase_all(number, space);
  if (number.find_first_not_of("0123456789.,") != std::string::npos) return std::string(text);
  const char decimal = mark == DecimalMark::kUnstated ? evident_decimal_mark(number)
                                                      : (mark == DecimalMark::kPoint ? '.' : ',');
  const char grouping = decimal == '.' ? ',' : '.';
  const std::size_t last_group = number.rfind(grouping);
  if (last_group != std::string::npos &&
      std::min(number.find(decimal), number.size()) != last_group + 4) {
    return std::string(text);
  }
  std::erase(number, grouping);
  std::ranges::replace(number, decimal, '.');
  return number;
}

std::string iso_date(std::string_view text, DateOrder order) {
  std::vector<std::string> words = date_words(text);
  if (words.size() != 3) return std::string(text);
  if (words[0].size() == 4 && !month_named(words[0])) {
    std::rotate(words.begin(), words.begin() + 1, words.end());
    order = DateOrder::kMonthFirst;
  } else if (month_named(words[0]) || month_named(words[1])) {
    order = month_named(words[0]) ? DateOrder::kMonthFirst : DateOrder::kDayFirst;
  } else if (order == DateOrder::kUnstated && std::ranges::count(text, '.') == 2) {
    order = DateOrder::kDayFirst;
  }
  const auto number = [](const std::string& word) {
    return month_named(word).value_or(parse_integer(word).value_or(0));
  };
  std::int64_t day = number(words[0]);
  std::int64_t month = number(words[1]);
  const std::int64_t year = number(words[2]) + (words[2].size() == 2 ? 2000 : 0);
  if (day == 0 || month == 0 || year < 1000) return std::string(text);
  if (order == DateOrder::kUnstated && day != month && day <= 12 && month <= 12) {
    throw std::invalid_argument(
        fmt::format("'{}' could be two dates; give --date-order dmy or mdy", text));
  }
  if (order == DateOrder::kMonthFirst || (order == DateOrder::kUnstated && month > 12)) {
    std::swap(day, month);
  }
  return fmt::format("{:04}-{:02}-{:02}", year, month, day);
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
