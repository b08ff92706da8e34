#pragma once

// How long runs waited to start, by queue and by size.

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "reconciler/analysis/use_part.h"

namespace jobmeter {

// The last is for runs whose cores are unknown.
inline constexpr std::array kSizeNames = {"1", "2-8", "9-64", "65-512", "513 or more", ""};
std::size_t size_class_of(std::optional<std::int64_t> core_count);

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
  // Runs whose wait is unknown are left out.
  void add(const UsePart& part);

  // By the queue's name, then the smallest first.
  std::vector<WaitRow> rows(WaitsBy by) const;
  WaitRow total() const;

 private:
  using Lists = std::array<std::vector<std::uint32_t>, kSizeNames.size()>;

  void sort() const;

  // By queue and class of size. They are sorted when first asked for.
  mutable std::map<std::string, Lists, std::less<>> waits_s_;
  mutable bool are_sorted_ = true;
};

}  // namespace jobmeter
