#pragma once

// What an invoice shows below its lines: who used what, and what is left of each grant.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "reconciler/billing/charge.h"
#include "reconciler/billing/ledger.h"

namespace jobmeter {

// Of one user's billed runs.
struct MemberUse {
  std::int64_t runs = 0;
  std::optional<std::int64_t> core_s;
  std::optional<std::int64_t> gpu_s;
  std::map<std::string, Cost> amounts;  // By unit, money too, before grants.

  void add(const Charge& charge, const Policy& policy);
};

// One grant, or one period of it.
struct GrantRest {
  std::int64_t grant_id = 0;
  std::string from;
  std::string until;  // Empty if it never expires.
  std::string unit;
  Cost remaining;
};

struct InvoiceAnnex {
  std::map<std::string, MemberUse> members;  // By user.
  std::vector<GrantRest> grants;
};
using InvoiceAnnexes = std::map<std::string, InvoiceAnnex>;  // By payer.

// Of the grants that the payer could draw on in that month. `ledger` has run through its last day.
std::vector<GrantRest> grants_left_after(const std::string& month, const std::string& payer,
                                         const Ledger& ledger, const Policy& policy);

}  // namespace jobmeter
