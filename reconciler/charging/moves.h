#pragma once

// What a change did to each month's charges.

#include <compare>
#include <map>
#include <string>
#include <vector>

#include "reconciler/billing/money.h"
#include "reconciler/store/database.h"

namespace jobmeter {

// What one payer's month comes to in one unit. Adjustments count in the month that they are for.
struct TotalKey {
  std::string month;
  std::string payer;
  std::string unit;  // Empty for money.
  auto operator<=>(const TotalKey&) const =
      default;  // NOLINT(modernize-use-nullptr): a false alarm.
};
struct MonthTotals {
  std::string first_month;  // Empty for all months.
  std::map<TotalKey, Cost> amounts;
};

MonthTotals month_totals(const Database& database, const std::string& first_month = "");

struct Move : TotalKey {
  Cost before;
  Cost after;
};

// In the order of their months and payers.
std::vector<Move> moves_since(const Database& database, const MonthTotals& before);

// "12.30" in the currency's decimals, or in three for another unit.
std::string format_in_unit(Cost amount, const std::string& unit, const Currency& currency);

// A sentence for each closed month that moved, and for the open ones.
std::vector<std::string> describe_moves(const Database& database, const std::vector<Move>& moves);

}  // namespace jobmeter
