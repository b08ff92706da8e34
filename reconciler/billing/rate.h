#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "reconciler/billing/dates.h"
#include "reconciler/billing/money.h"

namespace jobmeter {

// A stored rate never changes, as closed invoices cite it. A new one takes its place.
struct Rate {
  std::int64_t id = 0;
  Validity validity;
  std::string cluster;                   // Empty for all.
  std::string queue;                     // Empty for all.
  PerItem<std::optional<Price>> prices;  // An item without one is not charged for.
  bool whole_node = false;
  bool bill_estimates = false;
  bool bill_unfinished = false;
  bool removed = false;

  bool operator==(const Rate&) const = default;
};

// Of the rates in force at `start_time`, the one of the narrowest scope, and of those the latest.
const Rate* rate_for(std::span<const Rate> rates, std::string_view cluster, std::string_view queue,
                     std::int64_t start_time);

// "rate 3: queue gpu, from 2026-01-01"
std::string describe(const Rate& rate);

}  // namespace jobmeter
