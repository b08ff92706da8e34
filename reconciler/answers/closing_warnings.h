#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "reconciler/store/database.h"

namespace jobmeter {

// Reasons to wait before closing, a sentence each.
struct ClosingWarnings {
  std::vector<std::string> missing_input;  // Closing would leave runs out.
  std::vector<std::string> others;

  bool empty() const { return missing_input.empty() && others.empty(); }
};

// For `month` and the open months before it.
ClosingWarnings closing_warnings(const Database& database, const std::string& month,
                                 std::int64_t now);

// All of those, and what else keeps a month open when nobody is there to judge.
std::vector<std::string> obstacles_to_closing(const Database& database, const std::string& month,
                                              std::int64_t now);

}  // namespace jobmeter
