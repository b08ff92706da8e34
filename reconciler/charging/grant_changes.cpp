#include "reconciler/charging/grant_changes.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <stdexcept>

#include "reconciler/billing/balance.h"
#include "reconciler/charging/ledgers.h"
#include "reconciler/model/wording.h"
#include "reconciler/store/grants.h"
#include "reconciler/store/policy.h"

namespace jobmeter {
namespace {

// From the very start, since no stored state has taken in a new entry yet.
Ledger fresh_ledger(const Database& database, const Policy& policy, const Grant& grant,
                    const std::string& date) {
  Ledger ledger = open_ledger(database, policy, family_of(grant.payer, policy), "", date);
  ledger.run_through();
  return ledger;
}

// The last period that has begun by that day.
const Allocation& period_on(const Ledger& ledger, std::int64_t grant_id, const std::string& date) {
  const Allocation* found = nullptr;
  for (const Allocation& one : ledger.allocations()) {
    if (one.grant->id == grant_id && one.from <= date) found = &one;
  }
  if (found == nullptr)
    throw std::runtime_error(fmt::format("grant {} has not begun on {}", grant_id, date));
  return *found;
}

void check_dates(const GrantEntry& entry, const Allocation& period) {
  const std::int64_t id = period.grant->id;
  const std::string& until = period.until(entry.date);
  if (entry.until.empty()) {
    if (period.covers(entry.date)) return;
    throw std::runtime_error(fmt::format(
        "grant {} ended on {}; give an earlier day with --on, or extend it first", id, until));
  }
  if (until.empty()) throw std::runtime_error(fmt::format("grant {} never expires", id));
  if (entry.until <= until)
    throw std::runtime_error(fmt::format("grant {} lasts until {} already", id, until));
  if (entry.until < entry.date)
    throw std::runtime_error(
        fmt::format("the new end is before {}; give an earlier day with --on", entry.date));
}

void check_amounts(const Ledger& before, const Ledger& after, const GrantEntry& entry,
                   const Grant& grant) {
  if (const auto own = after.shortfalls().find(entry.decision_id);
      own != after.shortfalls().end()) {
    throw std::runtime_error(fmt::format("grant {} had only {} {} left on {}", grant.id,
                                         format_amount(-entry.amount - own->second), grant.unit,
                                         entry.date));
  }
  for (const auto& [id, missing] : after.shortfalls()) {
    const auto old = before.shortfalls().find(id);
    if (old != before.shortfalls().end() && old->second >= missing) continue;
    throw std::runtime_error(
        fmt::format("that would leave too little for decision {}, which takes units later", id));
  }
}

}  // namespace

MadeEntry make_entry(Database& database, const Grant& grant, GrantEntry entry,
                     const Decision& decision, const Policy& policy) {
  if (decision.payer == grant.payer)
    throw std::runtime_error(fmt::format("grant {} is {}'s already", grant.id, grant.payer));
  const Ledger before = fresh_ledger(database, policy, grant, entry.date);
  const Allocation& period = period_on(before, grant.id, entry.date);
  check_dates(entry, period);

  Decision made = decision;
  if (made.kind != DecisionKind::kTransfer) made.payer = grant.payer;
  entry.decision_id = add_decision(database, made, {});
  add_grant_entry(database, grant.id, entry);
  const Policy with_entry = read_policy(database);
  const Ledger after = fresh_ledger(database, with_entry, grant, entry.date);
  check_amounts(before, after, entry, grant);
  MadeEntry result{entry.decision_id, period.from,
                   period_on(after, grant.id, entry.date).remaining()};
  if (made.kind == DecisionKind::kTransfer) {
    const GrantTerms given{.payer = made.payer,
                           .unit = grant.unit,
                           .amount = -entry.amount,
                           .validity = {entry.date, period.until(entry.date)},
                           .hard = grant.hard,
                           .note = fmt::format("from grant {} of {}", grant.id, grant.payer)};
    result.new_grant_id = add_grant(database, given, made.made, entry.decision_id);
  }
  return result;
}

void undo_entry(Database& database, const Decision& decision, const std::string& reason,
                const Signature& signature) {
  const Policy policy = read_policy(database);
  for (Grant grant : policy.grants) {
    if (grant.removed) continue;
    if (grant.transfer_id == decision.id) {
      grant.transfer_id.reset();
      check_can_revoke(grant, policy);
      revoke_grant(database, grant.id, reason, signature);
    }
    const auto undone = std::ranges::find(grant.entries, decision.id, &GrantEntry::decision_id);
    if (undone == grant.entries.end()) continue;
    // Later entries may rest on the days or the units that this one gave.
    for (const Allocation& period : allocations_of(grant, policy.site, "", "")) {
      for (const GrantEntry* entry : period.entries) {
        if (period.covers(entry->date) &&
            (undone->amount <= Cost() || period.granted(entry->date) >= Cost()))
          continue;
        throw std::runtime_error(
            fmt::format("decision {} rests on it; revoke that first", entry->decision_id));
      }
    }
  }
}

void check_can_revoke(const Grant& grant, const Policy& policy) {
  if (grant.transfer_id) {
    throw std::runtime_error(
        fmt::format("a transfer gave grant {}; `jobmeter revoke {}` takes that back", grant.id,
                    *grant.transfer_id));
  }
  for (const GrantEntry& entry : grant.entries) {
    const Decision& decision = policy.decisions.at(entry.decision_id);
    if (entry.revoked || decision.kind != DecisionKind::kTransfer) continue;
    throw std::runtime_error(fmt::format(
        "grant {} has given units to {}; first take that back with `jobmeter revoke {}`", grant.id,
        decision.payer, decision.id));
  }
}

std::vector<std::string> describe_lifted_limits(const Policy& before, const Policy& after,
                                                const std::string& today) {
  // By payer and user, the units of what was taken back.
  std::map<std::pair<std::string, std::string>, std::set<std::string>> affected;
  const auto add = [&](const std::string& holder, bool reaches_below, const std::string& user,
                       const std::string& unit) {
    for (const std::string& payer :
         reaches_below ? before.payers.ever_below(holder) : PayerNames{holder})
      affected[{payer, user}].insert(unit);
  };
  for (const Grant& grant : before.grants) {
    if (!grant.removed && after.grant(grant.id)->removed)
      add(grant.payer, grant.shared, "", grant.unit);
  }
  for (std::size_t i = 0; i < before.limits.size(); ++i) {
    const Limit& limit = before.limits[i];
    if (!limit.removed && after.limits[i].removed) add(limit.payer, true, limit.user, limit.unit);
  }
  std::map<std::string, std::vector<std::string>> names_by_unit;
  for (const auto& [whose, units] : affected) {
    const auto& [payer, user] = whose;
    const auto was = limited_units(payer, user, today, before);
    const auto is = limited_units(payer, user, today, after);
    for (const std::string& unit : units) {
      if (was.contains(unit) && !is.contains(unit))
        names_by_unit[unit].push_back(user.empty() ? payer : fmt::format("{} in {}", user, payer));
    }
  }
  std::vector<std::string> sentences;
  sentences.reserve(names_by_unit.size());
  for (const auto& [unit, names] : names_by_unit) {
    sentences.push_back(
        fmt::format("This leaves {} unlimited: no job will be refused for lack of {}.",
                    first_few(names), unit));
  }
  return sentences;
}

}  // namespace jobmeter
