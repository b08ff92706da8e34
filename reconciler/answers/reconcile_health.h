#pragma once

// Whether reconciles keep the database up to date.

#include <cstdint>
#include <string>
#include <vector>

#include "reconciler/store/database.h"

namespace jobmeter {

struct ReconcileTrouble {
  bool is_behind = false;  // Else they end, but fail.
  std::int64_t since = 0;
  std::string text;
  std::string remedy;
};

// What has lasted for longer than `patience_s`.
std::vector<ReconcileTrouble> reconcile_troubles(const Database& database, std::int64_t now,
                                                 std::int64_t patience_s);

}  // namespace jobmeter
