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
  bool is_partly_unpriced = false;
};

class ItemReport {
 public:
  // A key, a payer and an item. The key is empty unless the report is by day or month.
  using Rows = std::map<std::tuple<std::string, std::string, std::string>, ItemUse>;

  // `unit` is that of the costs.
  ItemReport(GroupBy by, std::string unit) : by_(by), unit_(std::move(unit)) {}

  // Whether items have such a key. They have no user, queue or node.
  bool has_keys() const;
  // Else a month's sums will do.
  bool needs_days() const { return by_ == GroupBy::kDay || by_ >= GroupBy::kParent; }

  void add(const ItemCharge& charge, const Policy& policy);

  GroupBy by() const { return by_; }
  const Rows& rows() const { return rows_; }
  const std::map<std::string, Cost>& costs_by_key() const { return costs_; }
  std::optional<Cost> cost() const { return cost_; }

 private:
  std::string key_of(const ItemCharge& charge, const Payers& payers) const;

  GroupBy by_;
  std::string unit_;
  Rows rows_;
  std::map<std::string, Cost> costs_;
  std::optional<Cost> cost_;
};

}  // namespace jobmeter
