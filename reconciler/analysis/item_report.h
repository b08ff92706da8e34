#pragma once

// What items came to in a report's period.

#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>

#include "reconciler/analysis/grouping.h"
#include "reconciler/billing/item_charge.h"

namespace jobmeter {

struct ItemUse {
  ItemSums sums;
  std::map<std::string, Cost> amounts;  // By unit.
  std::optional<Cost> cost;             // As value_in() gives it.
  bool is_partly_unpriced = false;
};

class ItemReport {
 public:
  // A time, a payer and an item. The time is empty unless the report is by day, month or year.
  using Rows = std::map<std::tuple<std::string, std::string, std::string>, ItemUse>;

  // `unit` is that of the costs.
  ItemReport(ReportKeys keys, std::string unit) : keys_(std::move(keys)), unit_(std::move(unit)) {}

  // Whether items have such keys. They have no user, queue or node.
  bool has_keys() const;
  // Else a month's sums will do.
  bool needs_days() const;
  // `time` lies in the charge's day.
  void add(const ItemCharge& charge, std::int64_t time, const Policy& policy);

  const ReportKey* time_key() const;  // Null if it has none.
  const Rows& rows() const { return rows_; }
  const std::map<RowName, Cost>& costs_by_key() const { return costs_; }
  std::optional<Cost> cost() const { return cost_; }

 private:
  ReportKeys keys_;
  std::string unit_;
  Rows rows_;
  std::map<RowName, Cost> costs_;
  std::optional<Cost> cost_;
};

}  // namespace jobmeter
