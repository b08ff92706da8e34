#pragma once

// What the submit check has just admitted, until a reconcile finds it in the queue. It is in the
// file FILE-holds, or in the memory of a service that may not write that.

#include <cstdint>
#include <filesystem>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "common/descriptor.h"
#include "reconciler/billing/ledger.h"

namespace jobmeter {

inline constexpr std::int64_t kHoldS = 120;

// For one job.
struct Hold {
  std::int64_t time = 0;
  std::string cluster;
  std::string user;
  std::vector<DayUse> use;  // All one payer's, and without dates.
};

// Those that have not lapsed, the oldest first.
std::vector<Hold> read_holds(const std::filesystem::path& database, std::int64_t now);

// Checks that hold take turns, so that two cannot be given the same units. It waits for its turn
// for half a second at most.
class HoldWriter {
 public:
  explicit HoldWriter(const std::filesystem::path& database);

  bool has_file() const { return static_cast<bool>(file_); }
  void add(const Hold& hold);

 private:
  std::unique_lock<std::mutex> turn_;
  Descriptor file_;
};

// Those that have lapsed, and all of the user's.
void drop_holds(const std::filesystem::path& database, const std::optional<std::string>& user,
                std::int64_t now);

}  // namespace jobmeter
