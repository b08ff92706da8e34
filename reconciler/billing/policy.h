#pragma once

// All that an administrator has set: rates, rules, grants, prices and decisions.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "reconciler/billing/decision.h"
#include "reconciler/billing/grant.h"
#include "reconciler/billing/node_sizes.h"
#include "reconciler/billing/payers.h"
#include "reconciler/billing/rate.h"

namespace jobmeter {

struct SiteTerms {
  int year_starts = 1;  // The month from which volume tiers count.
  std::string issuer;   // An address.
  std::optional<Percent> tax;
  std::string tax_name;
};

struct Policy {
  Currency currency;
  SiteTerms site;
  // These three have the removed ones too, in the order of their ids.
  std::vector<Rate> rates;
  std::vector<Grant> grants;
  std::vector<UnitPrice> prices;
  Payers payers;
  NodeSizes node_sizes;
  std::map<std::int64_t, Decision> decisions;                        // By id; revoked ones too.
  std::multimap<std::string, DecidedRun, std::less<>> decided_runs;  // By job number.

  const Rate* rate(std::int64_t id) const;
  const UnitPrice* price(std::int64_t id) const;
  bool has_whole_node_rate() const;
  bool charges_in(const std::string& unit) const;  // By a rate that is not removed.
};

}  // namespace jobmeter
