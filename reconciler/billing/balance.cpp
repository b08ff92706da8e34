#include "reconciler/billing/balance.h"

#include <algorithm>
#include <map>

#include "reconciler/billing/ledger.h"

namespace jobmeter {
namespace {

// Of the grants that have expired, only the last counts, and only while none is in force.
void add_terms(Balance& balance, const Grant& grant, const std::string& date) {
  if (grant.validity.from > date) return;
  const std::string last_day = grant.last_day(date);
  const bool in_force = is_by(date, last_day);
  if (in_force && balance.in_force) {
    balance.limits = balance.limits || grant.hard;
    if (!balance.until.empty() && !is_by(last_day, balance.until)) balance.until = last_day;
    if (last_day.empty()) balance.until.clear();
    if (!grant.overdraft) balance.overdraft.reset();
  } else if (in_force || (!balance.in_force && last_day >= balance.until)) {
    balance.limits = grant.hard || (!in_force && last_day == balance.until && balance.limits);
    balance.until = last_day;
    balance.in_force = in_force;
    if (in_force && !grant.overdraft) balance.overdraft.reset();
  }
  balance.has_begun = true;
}

}  // namespace

std::vector<Balance> empty_balances(const std::string& payer, const std::string& date,
                                    const Policy& policy) {
  std::map<std::string, Balance> by_unit;
  for (const Grant* grant : policy.grants_open_to(payer, date))
    add_terms(by_unit.try_emplace(grant->unit, Balance{payer, grant->unit}).first->second, *grant,
              date);
  const std::string_view payer_class = policy.payers.class_on(payer, date);
  std::vector<Balance> balances;
  for (auto& [unit, balance] : by_unit) {
    balance.limits = balance.has_begun &&
                     (balance.limits || !is_invoiced(unit, payer_class, month_of(date), policy));
    balances.push_back(std::move(balance));
  }
  return balances;
}

std::set<std::string> limited_units(const std::string& payer, const std::string& user,
                                    const std::string& date, const Policy& policy) {
  std::set<std::string> units;
  for (const Balance& balance : empty_balances(payer, date, policy)) {
    if (balance.can_refuse()) units.insert(balance.unit);
  }
  for (const Limit* limit : policy.limits_on(payer, date)) {
    if (limit->applies_to(user)) units.insert(limit->unit);
  }
  return units;
}

std::vector<GrantLeft> lapsing_soon(const Balance& balance, const std::string& today,
                                    std::int64_t days) {
  const std::string soon = date_of_day(day_number(today) + days);
  std::vector<GrantLeft> lapsing = balance.grants;
  std::erase_if(lapsing, [&](const GrantLeft& one) {
    return one.lapses.value_or(Cost()) < kNextToNothing || one.until > soon ||
           is_by(day_after(one.until), one.grant->validity.until);
  });
  return lapsing;
}

std::string name_of_limit(const Limit& limit) {
  return "the limit on " + (limit.user.empty() ? "" : limit.user + " in ") + limit.payer;
}

}  // namespace jobmeter
