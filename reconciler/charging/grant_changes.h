#pragma once

// Entries on grants, and taking grants back. Each function throws if the change cannot be made.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "reconciler/billing/policy.h"
#include "reconciler/store/database.h"

namespace jobmeter {

struct MadeEntry {
  std::int64_t decision_id = 0;
  std::string period_from;  // The first day of the period that it acts on.
  Cost left;                // Of that period, after the entry and all use so far.
  std::optional<std::int64_t> new_grant_id;
};

// `decision` is an adjustment, a transfer to its payer, or an extension.
MadeEntry make_entry(Database& database, const Grant& grant, GrantEntry entry,
                     const Decision& decision, const Policy& policy);

// Call it when `decision`, an entry, has just been revoked. It revokes the grant that a transfer
// gave.
void undo_entry(Database& database, const Decision& decision, const std::string& reason,
                const Signature& signature);

// Throws if a transfer gave the grant, or if it has given units to another.
void check_can_revoke(const Grant& grant, const Policy& policy);

// A sentence for each unit in which a grant or a limit could refuse some payers' jobs before a
// change, and none can now.
std::vector<std::string> describe_lifted_limits(const Policy& before, const Policy& after,
                                                const std::string& today);

}  // namespace jobmeter
