#pragma once

// What a payer has left of its grants on one day.

#include <optional>
#include <string>
#include <vector>

#include "reconciler/billing/ledger.h"

namespace jobmeter {

// A payer's pace of use is averaged over this many days, up to today.
inline constexpr std::int64_t kPaceDays = 30;

// In one unit, over the grants that are in force.
struct Balance {
  std::string payer;
  std::string unit;
  Cost granted;
  Cost used;
  Cost reserved;                           // By running jobs.
  std::optional<Cost> overdraft = Cost();  // Empty if it is unlimited.
  bool in_force = false;                   // False if all its grants have expired.
  bool limits = false;                     // A job that needs more than is available is refused.
  std::string until;                       // The last grant's last day; empty if it has none.
  std::string runs_out;                    // At the last 30 days' pace; empty if it lasts.
  std::vector<std::string> managers;
  Cost recently_used;  // In the days that set the pace.

  Cost remaining() const { return granted - used; }
  std::optional<Cost> available() const {
    return overdraft ? std::optional(remaining() + *overdraft - reserved) : std::nullopt;
  }
  bool is_spent() const { return limits && overdraft && available() <= Cost(); }
  bool is_below(Percent share) const {
    return in_force && remaining() - reserved < share.of(granted);
  }
};

class PayerAccount {
 public:
  // `history` is in the order of its days.
  PayerAccount(const Policy& policy, const Calendar& calendar, const std::string& payer,
               std::int64_t now, const std::vector<DayUse>& history);

  // For a job that has not ended. Returns what `amount` costs in money, before any prepayment.
  Cost reserve(const std::string& unit, const std::string& payer_class, Cost amount);

  // One for each unit in which the payer has, or had, a grant.
  const std::vector<Balance>& balances() const { return balances_; }

 private:
  void add_to_balances(const Allocation& allocation);

  const Policy& policy_;
  std::string today_;
  Ledger ledger_;
  std::vector<Balance> balances_;
};

}  // namespace jobmeter
