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
#include "reconciler/billing/reservations.h"

namespace jobmeter {

struct SiteTerms {
  int year_starts = 1;  // The month from which volume tiers, quarters and years count.
  Validity billing;     // The runs that end in it are billed. It has no end.
  std::string issuer;   // An address.
  std::optional<Percent> tax;
  std::string tax_name;
  std::string payment_terms;             // Lines, as in an address.
  std::optional<std::int64_t> due_days;  // After the closing.
};

struct Policy {
  Currency currency;
  SiteTerms site;
  // These four have the removed ones too, in the order of their ids.
  std::vector<Rate> rates;
  std::vector<Grant> grants;
  std::vector<UnitPrice> prices;
  std::vector<Limit> limits;
  // Places in `grants` and `limits`.
  std::multimap<std::string, std::size_t, std::less<>> grants_by_payer;
  std::multimap<std::string, std::size_t, std::less<>> limits_by_payer;
  Payers payers;
  NodeSizes node_sizes;
  Reservations reservations;                   // None unless a rate charges for them.
  std::map<std::int64_t, Decision> decisions;  // By id; revoked ones too.
  std::multimap<std::string, DecidedRun, std::less<>> decided_runs;  // By job number.

  const Rate* rate(std::int64_t id) const;
  const Grant* grant(std::int64_t id) const;
  const UnitPrice* price(std::int64_t id) const;
  std::vector<const Grant*> grants_of(std::string_view payer) const;  // Those that stand.
  // The payer's own grants, and those that the payers above it share with it on that day.
  std::vector<const Grant*> grants_open_to(std::string_view payer, std::string_view date) const;
  // The limits in force on that day, on the payer or on one above it, those on users included.
  std::vector<const Limit*> limits_on(std::string_view payer, std::string_view date) const;
  bool has_price() const;  // One that is not removed.
  // Removed ones count, as closed invoices may rest on them.
  bool ever_had_grant_or_price() const { return !grants.empty() || !prices.empty(); }
  bool has_whole_node_rate() const;
  bool has_rate_for(std::string_view item) const;  // One that is not removed.
  // By the rates that are not removed. The currency comes first, if a rate charges it or a unit has
  // a price.
  std::vector<std::string> charged_units() const;
  bool charges_in(const std::string& unit) const;  // By a rate that is not removed.
};

}  // namespace jobmeter
