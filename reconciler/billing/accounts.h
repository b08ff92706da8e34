#pragma once

// The balances of the payers in one ledger, on one day.

#include <map>
#include <span>
#include <string>
#include <vector>

#include "reconciler/billing/balance.h"
#include "reconciler/billing/ledger.h"

namespace jobmeter {

// What one user's running and queued jobs would be charged.
struct ReservedCharge {
  std::string user;
  DayUse use;
};

class Accounts {
 public:
  // `ledger` has not run yet, and begins no later than first_day_of_pace().
  Accounts(const Policy& policy, Ledger ledger, std::string today,
           std::vector<ReservedCharge> reservations);

  // One for each unit in which the payer has, had or will have a grant.
  std::vector<Balance> balances_of(const std::string& payer) const;

  // Fills in the money that a new job's use comes to, after the running jobs' use.
  void price(std::span<DayUse> use) const { reserved_.trial().draw(use); }

  // What one of the reservations comes to.
  Cost money_reserved_by(const ReservedCharge& reservation) const;
  // `part` is one user's part of a day's use. Its money is in proportion to its units.
  DayUse with_share_of_money(DayUse part) const;

 private:
  Ledger run_to_pace();
  Ledger run_to_end();
  Cost drawn_by_others(const std::string& payer, const Allocation& allocation, const Ledger& ledger,
                       Cost (*part)(const Drawn&)) const;
  std::map<const Grant*, Cost> paces_of_others(
      const std::string& payer, const std::vector<const Allocation*>& allocations) const;
  std::vector<DayUse> use_of(const std::string& payer) const;
  void add_figures(Balance& balance) const;
  void add_forecast(Balance& balance, const std::vector<const Allocation*>& allocations) const;

  const Policy& policy_;
  const std::string today_;
  const std::string pace_from_;
  Ledger ledger_;
  const Ledger before_pace_;
  Ledger reserved_;  // With the reservations drawn too.
  std::vector<ReservedCharge> reservations_;
  std::multimap<std::string_view, const DayUse*> use_by_payer_;
};

}  // namespace jobmeter
