// Which payers there are, and who used what of a payer and of those below it.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "reconciler/analysis/usage.h"
#include "reconciler/answers/caveats.h"
#include "reconciler/billing/payers.h"

namespace jobmeter {

// Those whose balances the caller may see. For an administrator, every name that a run, an invoice,
// a rule, a grant or a limit has.
PayerNames known_payers(const Database& database);

struct MonthUse {
  Usage usage;                        // Its cost is in money.
  std::map<std::string, Cost> units;  // The other units.
};

// Of the runs that ended in one month. Those whom a rule names then are there even if they ran
// nothing.
struct PayerUse {
  std::map<std::string, MonthUse> by_user;
  std::map<std::string, MonthUse> by_payer;
  MonthUse total;
  Caveats caveats;
};

PayerUse use_under(const Database& database, const std::string& payer, const std::string& month,
                   std::int64_t now);

}  // namespace jobmeter
