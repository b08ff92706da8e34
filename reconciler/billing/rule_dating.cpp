#include "reconciler/billing/rule_dating.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

namespace jobmeter {
namespace {

using Name = std::pair<RuleKind, std::string>;

// Whom a rule is about. A user's or a group's memberships count with their other rules.
Name name_in(const PayerRule& rule) {
  if (rule.is_detail()) return {rule.kind, std::string(rule.label_name()) + '=' + rule.payer};
  if (rule.kind == RuleKind::kMember) return {RuleKind::kUser, rule.name};
  return {rule.kind == RuleKind::kMemberGroup ? RuleKind::kGroup : rule.kind, rule.name};
}

class Dating {
 public:
  Dating(const std::vector<PayerRule>& old, const std::string& date, const Calendar& calendar)
      : date_(date), calendar_(calendar) {
    for (const PayerRule& rule : old) {
      unlisted_.emplace(name_in(rule), &rule);
      known_.insert(name_in(rule));
      if (!rule.is_membership() || rule.synced) continue;
      std::string& since = members_since_.try_emplace(rule.payer, rule.validity.from).first->second;
      since = std::min(since, rule.validity.from);
    }
  }

  // True if `rule` is one of the old ones, or takes its place. It then gets that one's first day.
  bool claim(PayerRule& rule, bool only_if_equal) {
    for (auto [at, end] = unlisted_.equal_range(name_in(rule)); at != end; ++at) {
      const PayerRule& old = *at->second;
      if (only_if_equal ? old != rule : !goes_on_as(old, rule)) continue;
      rule.validity = validity_of(calendar_, old.validity.from, rule.validity.until);
      unlisted_.erase(at);
      return true;
    }
    return false;
  }

  // A payer is open to all until its first membership begins. So a new member must not begin before
  // the others, or all their earlier runs would move.
  void give_first_days(const std::vector<PayerRule*>& added) {
    for (const PayerRule* rule : added) {
      if (rule->is_membership() && known_.contains(name_in(*rule)))
        members_since_.try_emplace(rule->payer, date_);
    }
    for (PayerRule* rule : added) {
      std::string from = known_.contains(name_in(*rule)) ? date_ : "";
      if (const auto since = members_since_.find(rule->payer);
          from.empty() && rule->is_membership() && since != members_since_.end())
        from = since->second;
      if (is_by(from, rule->validity.until))
        rule->validity = validity_of(calendar_, from, rule->validity.until);
    }
  }

  void end_unlisted(const std::set<RuleKind>& kinds, DatedRules& dated) const {
    std::set<std::string> subjects;
    std::set<std::pair<Name, std::string>> beginnings;
    for (const PayerRule& rule : dated.listed) {
      subjects.insert(rule.subject());
      beginnings.emplace(name_in(rule), rule.validity.from);
    }
    for (const auto& [name, old] : unlisted_) {
      const auto& [from, until, times] = old->validity;
      // The last of these was ended ahead of time, by a change that is still to come.
      if (old->synced || !kinds.contains(old->kind) || !is_by(date_, until) ||
          subjects.contains(old->subject()) ||
          (!until.empty() && beginnings.contains({name, day_after(until)})))
        continue;
      dated.end(*old, date_, calendar_);
    }
  }

 private:
  // For a rule without a first day of its own.
  bool goes_on_as(const PayerRule& old, const PayerRule& rule) const {
    return std::tie(old.kind, old.name, old.payer) == std::tie(rule.kind, rule.name, rule.payer) &&
           is_by(old.validity.from, rule.validity.until) &&
           (is_by(date_, old.validity.until) || !is_by(date_, rule.validity.until));
  }

  const std::string& date_;
  const Calendar& calendar_;
  std::multimap<Name, const PayerRule*> unlisted_;
  std::set<Name> known_;
  std::map<std::string, std::string> members_since_;  // By payer.
};

}  // namespace

void DatedRules::end(const PayerRule& rule, const std::string& date, const Calendar& calendar) {
  if (rule.validity.from >= date) {
    removed.push_back(rule);
  } else {
    ended.emplace_back(rule).validity = validity_of(calendar, rule.validity.from, day_before(date));
  }
}

DatedRules date_rules(const std::vector<PayerRule>& old, std::vector<PayerRule> listed,
                      const std::set<RuleKind>& replaced_kinds, const std::string& date,
                      const Calendar& calendar) {
  Dating dating(old, date, calendar);
  DatedRules dated{std::move(listed)};
  std::vector<PayerRule*> undated;
  for (PayerRule& rule : dated.listed) {
    if (!dating.claim(rule, true) && rule.validity.from.empty()) undated.push_back(&rule);
  }
  std::erase_if(undated, [&](PayerRule* rule) { return dating.claim(*rule, false); });
  dating.give_first_days(undated);
  dating.end_unlisted(replaced_kinds, dated);
  return dated;
}

}  // namespace jobmeter
