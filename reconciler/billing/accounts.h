#pragma once

// The balances of the payers in one ledger, on one day.

#include <map>
#include <span>
#include <string>
#include <vector>

#include "reconciler/billing/balance.h"
#include "reconciler/billing/ledger.h"

namespace jobmeter {

// What one user's running jobs would be charged.
struct Reservation {
  std::string user;
  DayUse use;
};

class Accounts {
 public:
  // `ledger` has not run yet, and begins no later than first_month_needed().
  Accounts(const Policy& policy, Ledger ledger, std::string today,
           std::vector<Reservation> reservations);

  // One for each unit in which the payer has, had or will have a grant.
  std::vector<Balance> balances_of(const std::string& payer) const;
  // `use_of_user` is for a limit on a user: their use since first_month_needed(), for any payer.
  Balance balance_under(const Limit& limit, const std::vector<DayUse>& use_of_user) const;

  // Fills in the money that a new job's use comes to, after the running jobs' use.
  void price(std::span<DayUse> use) const { reserved_.trial().draw(use); }

  // For the pace and the limits of these payers' balances.
  static std::string first_month_needed(const PayerNames& payers, const std::string& today,
                                        const Policy& policy);

 private:
  Ledger run_to_pace();
  Ledger run_to_end();
  Cost counted_in(const std::string& unit, const DayUse& use) const;
  Cost pace_of(Balance& balance, const std::vector<DayUse>& use, std::string first_day) const;
  Cost drawn_by_others(const std::string& payer, const Allocation& allocation, const Ledger& ledger,
                       Cost (*part)(const Drawn&)) const;
  std::int64_t pace_days_since(const std::string& first_day) const;
  std::map<const Grant*, Cost> paces_of_others(
      const std::string& payer, const std::vector<const Allocation*>& allocations) const;
  void add_figures(Balance& balance) const;
  void add_forecast(Balance& balance, const std::vector<const Allocation*>& allocations) const;
  std::vector<DayUse> use_of(const std::string& payer) const;
  DayUse with_share_of_money(DayUse part) const;

  const Policy& policy_;
  const std::string today_;
  const std::string pace_from_;
  Ledger ledger_;
  const Ledger before_pace_;
  Ledger reserved_;  // With the reservations drawn too.
  std::vector<Reservation> reservations_;
  std::multimap<std::string_view, const DayUse*> use_by_payer_;
};

}  // namespace jobmeter
