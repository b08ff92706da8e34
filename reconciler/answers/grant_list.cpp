#include "reconciler/answers/grant_list.h"

#include <map>

#include "reconciler/charging/ledgers.h"
#include "reconciler/store/grants.h"

namespace jobmeter {
namespace {

void add_period(ListedGrant& listed, const Allocation& period, const std::string& today) {
  const Grant& grant = *period.grant;
  listed.adjusted += period.granted() - grant.amount;
  if (period.from > today && period.from != grant.validity.from) return;
  const Cost left = period.remaining();
  listed.used += period.granted() - left;
  if (left < Cost()) {
    if (is_by(today, period.period_end)) listed.remaining += left;
  } else {
    (is_by(today, period.until()) ? listed.remaining : listed.lapsed) += left;
  }
}

}  // namespace

std::vector<ListedGrant> list_grants(const Database& database, const Policy& policy,
                                     const std::optional<std::string>& payer, bool with_revoked,
                                     std::int64_t now) {
  std::vector<ListedGrant> all;
  std::map<std::int64_t, std::size_t> places;
  PayerNames payers;
  for (const Signed<Grant>& grant : read_grants(database)) {
    if ((grant.removed && !with_revoked) || payer.value_or(grant.value.payer) != grant.value.payer)
      continue;
    places[grant.id] = all.size();
    all.push_back({grant});
    payers.insert(grant.value.payer);
  }
  const std::string today = database.calendar().day(now);
  for (const PayerNames& family : families_of(payers, policy)) {
    Ledger ledger = open_ledger(database, policy, family, "", today);
    ledger.run_through();
    for (const Allocation& period : ledger.allocations()) {
      if (const auto place = places.find(period.grant->id); place != places.end())
        add_period(all[place->second], period, today);
    }
  }
  return all;
}

}  // namespace jobmeter
