#pragma once

// Who asks the service, and what they may see.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "reconciler/billing/payers.h"

namespace jobmeter {

struct Caller {
  std::string user;
  std::vector<std::string> groups;  // The primary one first. None without a local account.
  bool is_administrator = false;
};

struct CallerScope {
  std::string user;  // The caller sees this user's runs.
  bool is_administrator = false;
  PayerNames managed_payers;  // The caller sees their runs, balances and invoices.
  PayerNames own_payers;      // The caller sees only their balances.

  bool sees_all_of(std::string_view payer) const {
    return is_administrator || managed_payers.contains(payer);
  }
  bool sees_balance_of(std::string_view payer) const {
    return sees_all_of(payer) || own_payers.contains(payer);
  }
};

// The one place that decides a caller's scope. `billed_to` are the payers of the caller's runs.
CallerScope scope_of(const Caller& caller, const Payers& payers, PayerNames billed_to,
                     std::int64_t now);

}  // namespace jobmeter
