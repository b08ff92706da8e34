#pragma once

// What payers have left, with their running jobs taken into account.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "reconciler/answers/caveats.h"
#include "reconciler/billing/balance.h"
#include "reconciler/store/database.h"

namespace jobmeter {

// A running job reserves its charge until this long after its requested walltime.
inline constexpr std::int64_t kReservationGraceS = 3600;

using PayerAccounts = std::map<std::string, PayerAccount, std::less<>>;  // By payer.

// The account of `payer`, or else of every payer with a grant. `policy` must outlive the result.
PayerAccounts payer_accounts(const Database& database, const Policy& policy,
                             const std::optional<std::string>& payer, std::int64_t now);

struct Balances {
  std::vector<Balance> balances;  // In the order of their payers and units.
  Caveats caveats;
};
Balances balances_of(const Database& database, const Policy& policy,
                     const std::optional<std::string>& payer, std::int64_t now);

}  // namespace jobmeter
