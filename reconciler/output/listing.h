#pragma once

// Rows for people (table), spreadsheets (CSV) and programs (JSON). In each, users' text stays text.

#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/table.h"
#include "reconciler/model/figures.h"

namespace jobmeter {

enum class Format { kTable, kCsv, kJson };

// One value. Unknown is "-" in a table, empty in CSV and null in JSON.
struct Cell {
  enum class Kind { kUnknown, kText, kNumber };

  Cell() = default;
  Cell(std::nullopt_t) {}
  Cell(std::string text) : kind(Kind::kText), value(std::move(text)) {}
  Cell(std::string_view text) : Cell(std::string(text)) {}
  Cell(const char* text) : Cell(std::string(text)) {}
  Cell(std::int64_t number) : kind(Kind::kNumber), value(std::to_string(number)) {}
  Cell(int number) : Cell(std::int64_t{number}) {}
  Cell(Evidence source) : Cell(source == Evidence::kUnknown ? Cell() : Cell(name_of(source))) {}
  Cell(double) = delete;  // Say how many decimals: see decimal().
  template <typename T>
  Cell(const std::optional<T>& known) : Cell(known ? Cell(*known) : Cell()) {}

  // `digits` is a JSON number, such as an exact amount of money.
  static Cell number(std::string digits);
  // An array or object, for a JSON listing.
  static Cell json(std::string text) { return number(std::move(text)); }
  static Cell decimal(std::optional<double> number, int decimals);
  // Seconds for programs, H:MM:SS for people.
  static Cell duration(std::optional<std::int64_t> seconds);

  // The same value with another look in a table.
  Cell shown_as(std::string text) &&;
  Cell linked_to(std::string url) &&;

  Kind kind = Kind::kUnknown;
  std::string value;
  std::optional<std::string> shown;
  std::string link;  // Where it leads in HTML.
};

struct Column {
  Column(const char* key) : name(key), heading(key) {}
  Column(std::string key) : name(key), heading(std::move(key)) {}
  Column(std::string key, std::string title) : name(std::move(key)), heading(std::move(title)) {}

  std::string name;     // In CSV and JSON.
  std::string heading;  // In a table; an empty one leaves the column out of tables.
};

// CSV and JSON (an array of objects) are written as rows arrive, a table by finish().
class Listing {
 public:
  Listing(std::ostream& out, Format format, std::vector<Column> columns);

  void add(const std::vector<Cell>& row);
  void leave_out_of_table(const std::vector<std::string>& names);
  void finish();
  std::size_t row_count() const { return row_count_; }

 private:
  std::ostream& out_;
  Format format_;
  std::vector<Column> columns_;
  std::size_t row_count_ = 0;
  TextTable table_;
};

std::string to_json(const Cell& cell);

// `{"name": value, ...}` on one line.
std::string to_json_object(const std::vector<Column>& columns, const std::vector<Cell>& row);

}  // namespace jobmeter
