#pragma once

// Every grant, with what has become of its units.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "reconciler/billing/policy.h"
#include "reconciler/store/signed_rows.h"

namespace jobmeter {

struct ListedGrant {
  Signed<Grant> grant;
  Cost adjusted;  // The sum of its entries.
  // These three are over the periods that have begun, or else of the first.
  Cost used;
  Cost lapsed;
  Cost remaining;  // Of those in force. A grant that ended overdrawn stays below zero.
};

std::vector<ListedGrant> list_grants(const Database& database, const Policy& policy,
                                     const std::optional<std::string>& payer, bool with_revoked,
                                     std::int64_t now);

}  // namespace jobmeter
