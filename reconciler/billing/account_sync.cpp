#include "reconciler/billing/account_sync.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <set>

namespace jobmeter {
namespace {

// Two rules with the same topic say the same, or contradict each other.
std::string topic_of(PayerRule rule) {
  rule.validity = {};
  return rule.subject();
}

std::vector<AccountFact> memberships_in(const std::vector<AccountFact>& entries) {
  std::vector<AccountFact> members;
  std::ranges::copy_if(entries, std::back_inserter(members),
                       [](const AccountFact& one) { return one.kind == RuleKind::kMember; });
  return members;
}

// An account's coordinators and parent say nothing of a payer that has other accounts too.
std::optional<PayerRule> rule_of_entry(const AccountFact& entry, const Payers& by_people,
                                       std::int64_t time) {
  PayerRule rule{entry.kind,
                 entry.name,
                 std::string(by_people.payer_of_account(entry.account, time)),
                 {},
                 true};
  if (rule.payer != entry.account && rule.kind != RuleKind::kUser && !rule.is_membership())
    return std::nullopt;
  if (rule.kind != RuleKind::kParent) return rule;
  rule.name = by_people.payer_of_account(entry.name, time);
  return rule.name == rule.payer ? std::nullopt : std::optional(rule);
}

}  // namespace

std::string doubt_about(const AccountList& list, const std::vector<AccountFact>& last_entries) {
  constexpr std::size_t kFew = 10;
  const std::set<AccountFact> listed(list.entries.begin(), list.entries.end());
  const auto is_gone = [&](const AccountFact& one) { return !listed.contains(one); };
  if (std::ranges::none_of(last_entries, is_gone)) return "";
  if (!list.has_last_line_break) return "its last line has no line break";
  const std::vector<AccountFact> before = memberships_in(last_entries);
  const std::vector<AccountFact> now = memberships_in(list.entries);
  const auto gone = static_cast<std::size_t>(std::ranges::count_if(before, is_gone));
  const std::string lack = fmt::format("{} of the {} memberships", gone, before.size());
  if (gone > 1 && now.size() + gone == before.size() &&
      std::equal(now.begin(), now.end(), before.begin()))
    return fmt::format("it lacks just the last {} of the last sync", lack);
  if ((gone > 0 && now.empty()) || (gone > kFew && gone * 4 > before.size()))
    return fmt::format("it lacks {} of the last sync", lack);
  return "";
}

SyncedRules sync_rules(const std::vector<PayerRule>& old, const std::vector<AccountFact>& entries,
                       const std::string& date, bool from_the_start, const Calendar& calendar) {
  std::vector<PayerRule> by_people;
  std::map<std::string, const PayerRule*> standing;  // Synced ones without an end, by topic.
  std::set<std::string> known_topics;
  std::set<std::string> settled_topics;
  std::set<std::string> taken_subjects;
  for (const PayerRule& rule : old) {
    known_topics.insert(topic_of(rule));
    if (rule.synced) {
      if (rule.validity.until.empty()) standing[topic_of(rule)] = &rule;
      continue;
    }
    by_people.push_back(rule);
    taken_subjects.insert(rule.subject());
    if (rule.validity.covers_day(date)) settled_topics.insert(topic_of(rule));
  }
  const Payers mapped(by_people);
  const Validity from_date = validity_of(calendar, date, "");
  SyncedRules synced;
  for (const AccountFact& entry : entries) {
    auto rule = rule_of_entry(entry, mapped, from_date.period.begin);
    if (!rule && entry.kind != RuleKind::kAccount &&
        std::ranges::count(synced.mapped_accounts, entry.account) == 0)
      synced.mapped_accounts.push_back(entry.account);
    if (!rule || !settled_topics.insert(topic_of(*rule)).second) continue;
    const std::string topic = topic_of(*rule);
    const auto same = standing.find(topic);
    if (same != standing.end() && same->second->name == rule->name &&
        same->second->payer == rule->payer) {
      synced.rules.listed.push_back(*same->second);
      ++synced.unchanged;
      standing.erase(same);
      continue;
    }
    if (!from_the_start || known_topics.contains(topic)) rule->validity = from_date;
    if (taken_subjects.contains(rule->subject())) continue;
    // It takes the place of one that began on the same day.
    if (same != standing.end() && same->second->subject() == rule->subject()) standing.erase(same);
    synced.rules.listed.push_back(*rule);
  }
  for (const auto& [topic, rule] : standing) synced.rules.end(*rule, date, calendar);
  return synced;
}

std::vector<ImportedCap> import_caps(const std::vector<AccountCap>& caps, const AccountList& list,
                                     const std::string& unit, const Validity& validity,
                                     const Payers& payers, std::int64_t time) {
  constexpr int kDecimals = 6;
  std::map<std::string, std::string> parents;
  std::set<std::string> with_children;
  for (const AccountFact& entry : list.entries) {
    if (entry.kind == RuleKind::kParent) with_children.insert(parents[entry.account] = entry.name);
  }
  std::set<std::string> with_caps_below;
  for (const AccountCap& cap : list.caps) {
    if (!cap.setting.association.user.empty()) continue;
    for (auto above = parents.find(cap.setting.association.account); above != parents.end();
         above = parents.find(above->second))
      with_caps_below.insert(above->second);
  }
  std::vector<ImportedCap> imported;
  for (const AccountCap& cap : caps) {
    const auto& [account, user, partition] = cap.setting.association;
    const std::string payer(payers.payer_of_account(account, time));
    const Cost hours = cost_of_minor(
        rounded({__int128{cap.minutes} * (Cost::kPartsPerUnit / 60)}, kDecimals), kDecimals);
    ImportedCap& one = imported.emplace_back(ImportedCap{cap});
    if (user.empty() && !with_caps_below.contains(account)) {
      one.grant = {.payer = payer,
                   .unit = unit,
                   .amount = hours,
                   .validity = validity,
                   .shared = with_children.contains(account),
                   .hard = true,
                   .note = fmt::format("The cap of {} on {}", account, list.cluster)};
    } else if (payer == account && partition.empty()) {
      one.limit = {
          .payer = payer, .user = user, .unit = unit, .amount = hours, .validity = validity};
    }
  }
  return imported;
}

}  // namespace jobmeter
