#include "reconciler/charging/rule_changes.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "reconciler/model/wording.h"
#include "reconciler/store/policy.h"

namespace jobmeter {
namespace {

void widen_to(PolicyChange& change, const PayerRule& rule, std::int64_t since) {
  if (!rule.bears_on_runs()) return;
  change.since = std::min(change.since.value_or(kAllTime.end), since);
}

// A loop can begin only on a day on which some parent's rule begins or has just ended.
void refuse_parent_loops(const Database& database) {
  std::vector<PayerRule> rules;
  std::set<std::int64_t> times;
  for (const auto& [id, rule, set, removed] : read_payer_rules(database)) {
    if (removed || rule.kind != RuleKind::kParent) continue;
    rules.push_back(rule);
    times.insert({rule.validity.period.begin, rule.validity.period.end});
  }
  const Payers payers(rules);
  for (const std::int64_t time : times) {
    for (const PayerRule& rule : rules) {
      if (std::ranges::count(payers.ancestors_of(rule.payer, time), rule.payer) == 0) continue;
      throw std::runtime_error(fmt::format("'{}' would be below itself", rule.payer));
    }
  }
}

}  // namespace

PolicyChange store_rules(Database& database, const DatedRules& rules, const Signature& signature) {
  std::map<std::string, Signed<PayerRule>> standing;
  for (const auto& entry : read_payer_rules(database)) {
    if (!entry.removed) standing[entry.value.subject()] = entry;
  }
  PolicyChange change;
  std::int64_t added = 0;
  std::int64_t changed = 0;
  for (const PayerRule& rule : rules.listed) {
    const auto old = standing.extract(rule.subject());
    if (old && old.mapped().value == rule) continue;
    const std::int64_t id = add_payer_rule(database, rule, signature);
    if (old) remove_payer_rule(database, old.mapped().id, signature, id);
    ++(old ? changed : added);
    widen_to(change, rule, rule.validity.period.begin);
  }
  // The 0 says that what these replaced is not to come back.
  for (const PayerRule& rule : rules.ended) {
    add_payer_rule(database, rule, signature);
    remove_payer_rule(database, standing.at(rule.subject()).id, signature, 0);
    widen_to(change, rule, rule.validity.period.end);
  }
  for (const PayerRule& rule : rules.removed) {
    remove_payer_rule(database, standing.at(rule.subject()).id, signature, 0);
    widen_to(change, rule, rule.validity.period.begin);
  }
  refuse_parent_loops(database);
  change.message = fmt::format(
      "{} added, {} changed, {} removed, {} as before.", counted(added, "rule"), changed,
      rules.ended.size() + rules.removed.size(), std::ssize(rules.listed) - added - changed);
  if (rules.ended.empty()) return change;
  std::vector<std::string> subjects;
  subjects.reserve(rules.ended.size());
  for (const PayerRule& rule : rules.ended) subjects.push_back(rule.subject());
  change.notes = {fmt::format("Ended after {}, with earlier runs left as they are: {}.",
                              rules.ended.front().validity.until, first_few(subjects))};
  return change;
}

}  // namespace jobmeter
