#pragma once

// CSV text, cut into records and cells.

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace jobmeter {

struct CsvRecord {
  std::size_t line = 0;
  std::vector<std::string> cells;  // Trimmed. "-", "n/a" and "N/A" become empty.
  std::string_view quote_fault;    // Why its quotes cannot be trusted, if so.
};

std::vector<CsvRecord> split_csv(std::string_view text, char separator);

}  // namespace jobmeter
