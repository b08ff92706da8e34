#pragma once

// What payers have left, with their running and queued jobs taken into account.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "reconciler/answers/caveats.h"
#include "reconciler/billing/balance.h"
#include "reconciler/billing/balance_history.h"
#include "reconciler/billing/burn_down.h"
#include "reconciler/billing/caller_scope.h"
#include "reconciler/store/database.h"

namespace jobmeter {

// What `enforce` set longer ago than this is out of date.
inline constexpr std::int64_t kStaleEnforcementS = 3600;

// The payers that have, had or will have a grant, their own or a shared one, or that have a limit.
PayerNames payers_with_balances(const Policy& policy, const std::string& today);
// The same with those below a limit, which holds them back too.
PayerNames payers_under_balances(const Policy& policy, const std::string& today);

// The payers that the user's jobs may go to: by default, by a rule, or as earlier jobs did.
PayerNames payers_of_user(const Database& database, const Policy& policy, const Caller& user,
                          std::int64_t now);

struct Balances {
  std::vector<Balance> balances;  // By payer: its grants by unit, and then the limits.
  Caveats caveats;
};
// Of `payers`, or else of all, as far as the caller may see them. With `user`, the limits on other
// users are left out.
Balances balances_of(const Database& database, const Policy& policy,
                     const std::optional<PayerNames>& payers, std::int64_t now,
                     const std::optional<std::string>& user = std::nullopt);

// These two are for a caller who sees all of the payer. Where the caller may not see what others
// drew on a shared grant, the history has only the balance after it.
std::vector<BalanceChange> history_of(const Database& database, const Policy& policy,
                                      const std::string& payer, std::int64_t now);
std::vector<DayLeft> burn_down_of(const Database& database, const Policy& policy,
                                  const Balance& balance, std::int64_t now);

}  // namespace jobmeter
