#pragma once

// How long runs waited to start, by queue and by size.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "reconciler/analysis/reported_run.h"

namespace jobmeter {

enum class WaitsBy : std::uint8_t { kQueue, kSize, kBoth };

struct WaitRow {
  std::string queue;
  std::string cores;  // Such as "9-64". Empty if unknown.
  std::int64_t runs = 0;
  std::optional<std::int64_t> median_s;
  std::optional<std::int64_t> p90_s;
  std::optional<std::int64_t> longest_s;
};

class Waits {
 public:
  // A run whose wait is unknown is left out.
  void add(const ReportedRun& run);

  // By the queue's name, then the smallest first.
  std::vector<WaitRow> rows(WaitsBy by) const;
  WaitRow total() const;

 private:
  // By queue and class of size.
  using Groups = std::map<std::pair<std::string, std::size_t>, std::vector<std::int64_t>>;

  Groups waits_s_;
};

}  // namespace jobmeter
