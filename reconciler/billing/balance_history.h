#pragma once

// A payer's balance like a bank statement: all that changed it, each with the balance after it.

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "reconciler/billing/ledger.h"
#include "reconciler/model/names.h"

namespace jobmeter {

enum class ChangeKind : std::uint8_t {
  kGrant,
  kOpeningBalance,
  kAdjust,
  kTransfer,
  kExtend,
  kUse,
  kExpiry,
  kInvoiced,  // Overuse that was invoiced stops counting, as new units have come.
  kShared     // What others did to a grant that is shared from above.
};
inline constexpr std::array kChangeKindNames = {"grant",    "opening_balance", "adjust",
                                                "transfer", "extend",          "use",
                                                "expiry",   "invoiced",        "shared"};
template <>
inline constexpr Names kNames<ChangeKind> = kChangeKindNames;

struct BalanceChange {
  std::string date;
  ChangeKind kind = ChangeKind::kUse;
  std::optional<Cost> amount;  // Empty where the reader may not see it.
  std::string description;
  std::optional<std::int64_t> grant_id;
  std::optional<std::int64_t> decision_id;
  std::string unit;
  Cost balance;
};

// Unit by unit, through `today`. Like a balance, it ends with what later use has drawn on the
// grants of that day. `ledger` begins at the very start, and has not run yet.
std::vector<BalanceChange> balance_history(const std::string& payer, Ledger ledger,
                                           const std::string& today, const Policy& policy);

}  // namespace jobmeter
