#include "reconciler/billing/payers.h"

#include <fmt/format.h>

#include <algorithm>

namespace jobmeter {
namespace {

constexpr std::string_view kDefaultGroup = "-default-";  // PBS's, where it looks up no group.

}  // namespace

std::string PayerRule::subject() const {
  return fmt::format("{}{}{}{}", name_of(kind),
                     kind == RuleKind::kLabel ? fmt::format(" '{}'", label_name())
                     : is_detail()            ? ""
                                              : fmt::format(" '{}'", name),
                     kind >= RuleKind::kMember ? fmt::format(" of '{}'", payer) : "",
                     validity.from.empty() ? "" : " from " + validity.from);
}

Payers::Payers(const std::vector<PayerRule>& rules) {
  std::vector<PayerRule> latest_first = rules;
  std::ranges::stable_sort(latest_first, std::greater(),
                           [](const PayerRule& rule) { return rule.validity.period.begin; });
  for (const PayerRule& rule : latest_first) {
    const std::string& key = rule.kind >= RuleKind::kManager ? rule.payer : rule.name;
    rules_.at(static_cast<std::size_t>(rule.kind))[key].push_back(rule);
    if (rule.is_membership() && rule.synced) with_synced_members_.insert(rule.payer);
    if (rule.is_membership() && !rule.synced)
      members_since_[rule.payer] = rule.validity.period.begin;
    if (rule.kind == RuleKind::kManager) by_manager_.emplace(rule.name, rule);
    if (rule.kind == RuleKind::kParent) ever_below_.emplace(rule.name, rule.payer);
  }
}

Payers::Choice Payers::payer_of(const BillableRun& run) const {
  if (run.kept_payer) return {*run.kept_payer, run.was_not_member};
  std::string_view named = run.account;
  if (named.empty() && run.project != kDefaultProject) named = run.project;
  if (named.empty()) return {default_payer(run)};

  named = payer_of_account(named, run.start_time);
  if (admits(named, run)) return {named};
  const std::string_view own = default_payer(run);
  return {own, own != named};
}

std::string_view Payers::payer_of_account(std::string_view account, std::int64_t time) const {
  const PayerRule* rule = mapping(RuleKind::kAccount, account, time);
  return rule != nullptr ? rule->payer : name_behind(account);
}

std::string_view Payers::detail(RuleKind kind, std::string_view payer, std::int64_t time) const {
  const PayerRule* rule = mapping(kind, payer, time);
  return rule != nullptr ? rule->name : std::string_view();
}

std::string_view Payers::label(std::string_view name, std::string_view payer,
                               std::int64_t time) const {
  const RulesByName& labels = rules_.at(static_cast<std::size_t>(RuleKind::kLabel));
  const auto found = labels.find(payer);
  if (found == labels.end()) return {};
  for (const PayerRule& rule : found->second) {
    if (rule.label_name() == name && rule.validity.covers(time))
      return std::string_view(rule.name).substr(name.size() + 1);
  }
  return {};
}

std::set<std::string> Payers::label_names() const {
  std::set<std::string> names;
  for (const auto& [payer, rules] : rules_.at(static_cast<std::size_t>(RuleKind::kLabel))) {
    for (const PayerRule& rule : rules) names.emplace(rule.label_name());
  }
  return names;
}

std::vector<std::string> Payers::managers_of(std::string_view payer, std::int64_t time) const {
  std::vector<std::string> managers;
  const RulesByName& rules = rules_.at(static_cast<std::size_t>(RuleKind::kManager));
  if (const auto found = rules.find(payer); found != rules.end()) {
    for (const PayerRule& rule : found->second) {
      if (rule.validity.covers(time) && std::ranges::count(managers, rule.name) == 0)
        managers.push_back(rule.name);
    }
  }
  return managers;
}

std::vector<PayerRule> Payers::rules_naming(std::string_view payer, std::int64_t time) const {
  return rules_in_force(time, [&](const PayerRule& rule) {
    return rule.payer == payer || (rule.kind == RuleKind::kParent && rule.name == payer);
  });
}

std::vector<PayerRule> Payers::rules_under(std::string_view top, std::int64_t time) const {
  const PayerNames ever = ever_below(std::string(top));
  return rules_in_force(time, [&](const PayerRule& rule) {
    return ever.contains(rule.payer) && is_at_or_below(rule.payer, top, time);
  });
}

PayerNames Payers::all_named() const {
  PayerNames names;
  for (const RulesByName& of_kind : rules_) {
    for (const auto& [key, rules] : of_kind) {
      for (const PayerRule& rule : rules) {
        names.insert(rule.payer);
        if (rule.kind == RuleKind::kParent && !rule.name.empty()) names.insert(rule.name);
      }
    }
  }
  return names;
}

std::vector<PayerRule> Payers::rules_in_force(
    std::int64_t time, const std::function<bool(const PayerRule&)>& wanted) const {
  std::vector<PayerRule> found;
  for (const RulesByName& of_kind : rules_) {
    for (const auto& [key, rules] : of_kind) {
      for (const PayerRule& rule : rules) {
        if (!rule.validity.covers(time)) continue;
        if (wanted(rule)) found.push_back(rule);
        // Except for members and managers, the latest rule overrides the earlier ones.
        if (!rule.is_membership() && rule.kind != RuleKind::kManager) break;
      }
    }
  }
  return found;
}

std::vector<std::string> Payers::ancestors_of(std::string_view payer, std::int64_t time) const {
  std::vector<std::string> ancestors;
  while (true) {
    payer = detail(RuleKind::kParent, payer, time);
    if (payer.empty() || std::ranges::count(ancestors, payer) > 0) return ancestors;
    ancestors.emplace_back(payer);
  }
}

std::string_view Payers::detail_on(RuleKind kind, std::string_view payer,
                                   std::string_view date) const {
  const RulesByName& rules = rules_.at(static_cast<std::size_t>(kind));
  const auto found = rules.find(payer);
  if (found == rules.end()) return {};
  for (const PayerRule& rule : found->second) {
    if (rule.validity.covers_day(date)) return rule.name;
  }
  return {};
}

std::vector<std::string> Payers::ancestors_on(std::string_view payer, std::string_view date) const {
  std::vector<std::string> ancestors;
  for (std::string_view above = payer;;) {
    above = detail_on(RuleKind::kParent, above, date);
    if (above.empty() || above == payer || std::ranges::count(ancestors, above) > 0)
      return ancestors;
    ancestors.emplace_back(above);
  }
}

std::vector<std::string> Payers::line_on(std::string_view payer, std::string_view date) const {
  std::vector<std::string> line = ancestors_on(payer, date);
  line.emplace(line.begin(), payer);
  return line;
}

bool Payers::is_at_or_below(std::string_view payer, std::string_view top,
                            std::string_view date) const {
  return payer == top || std::ranges::count(ancestors_on(payer, date), top) > 0;
}

PayerNames Payers::ever_above(const std::string& payer) const {
  const RulesByName& parents = rules_.at(static_cast<std::size_t>(RuleKind::kParent));
  PayerNames all = {payer};
  for (std::vector<std::string_view> waiting = {payer}; !waiting.empty();) {
    const auto found = parents.find(waiting.back());
    waiting.pop_back();
    if (found == parents.end()) continue;
    for (const PayerRule& rule : found->second) {
      if (!rule.name.empty() && all.insert(rule.name).second) waiting.push_back(rule.name);
    }
  }
  return all;
}

PayerNames Payers::ever_below(const std::string& payer) const {
  PayerNames all = {payer};
  for (std::vector<std::string_view> waiting = {payer}; !waiting.empty();) {
    auto [at, end] = ever_below_.equal_range(waiting.back());
    for (waiting.pop_back(); at != end; ++at) {
      if (all.insert(at->second).second) waiting.push_back(at->second);
    }
  }
  return all;
}

bool Payers::is_at_or_below(std::string_view payer, std::string_view top, std::int64_t time) const {
  return payer == top || std::ranges::count(ancestors_of(payer, time), top) > 0;
}

std::vector<std::pair<std::string, Period>> Payers::times_below(const std::string& top) const {
  const RulesByName& parents = rules_.at(static_cast<std::size_t>(RuleKind::kParent));
  std::vector<std::pair<std::string, Period>> found;
  for (const std::string& payer : ever_below(top)) {
    std::set<std::int64_t> changes = {kAllTime.begin, kAllTime.end};
    for (const std::string& above : ever_above(payer)) {
      if (!parents.contains(above)) continue;
      for (const PayerRule& rule : parents.at(above))
        changes.insert({rule.validity.period.begin, rule.validity.period.end});
    }
    for (auto begin = changes.begin(), end = std::next(begin); end != changes.end();
         begin = end++) {
      if (!is_at_or_below(payer, top, *begin)) continue;
      if (found.empty() || found.back().first != payer || found.back().second.end != *begin)
        found.emplace_back(payer, Period{*begin});
      found.back().second.end = *end;
    }
  }
  return found;
}

bool Payers::knows(std::string_view name) const {
  if (rules_.at(static_cast<std::size_t>(RuleKind::kAccount)).contains(name) ||
      ever_below_.contains(name))
    return true;
  for (const RulesByName& of_kind : rules_) {
    for (const auto& [key, rules] : of_kind) {
      if (std::ranges::count(rules, name, &PayerRule::payer) > 0) return true;
    }
  }
  return false;
}

std::vector<std::string_view> Payers::managed_by(std::string_view user, std::int64_t time) const {
  std::vector<std::string_view> payers;
  const auto add = [&](std::string_view payer) {
    if (std::ranges::count(payers, payer) == 0) payers.push_back(payer);
  };
  for (auto [at, end] = by_manager_.equal_range(user); at != end; ++at) {
    if (at->second.validity.covers(time)) add(at->second.payer);
  }
  for (std::size_t done = 0; done < payers.size();) {
    const std::string_view parent = payers[done++];
    for (auto [at, end] = ever_below_.equal_range(parent); at != end; ++at) {
      if (detail(RuleKind::kParent, at->second, time) == parent) add(at->second);
    }
  }
  return payers;
}

std::vector<std::string_view> Payers::tied_to(std::string_view user,
                                              const std::vector<std::string>& groups,
                                              std::int64_t time) const {
  std::vector<std::string_view> payers;
  const auto add = [&](RuleKind sending, RuleKind admitting, std::string_view name) {
    if (const PayerRule* rule = mapping(sending, name, time)) payers.push_back(rule->payer);
    const RulesByName& rules = rules_.at(static_cast<std::size_t>(admitting));
    const auto found = rules.find(name);
    if (found == rules.end()) return;
    for (const PayerRule& rule : found->second) {
      if (rule.validity.covers(time)) payers.push_back(rule.payer);
    }
  };
  add(RuleKind::kUser, RuleKind::kMember, user);
  for (const std::string& group : groups) add(RuleKind::kGroup, RuleKind::kMemberGroup, group);
  // Without an account on this system, a name that equals a payer's is only a coincidence.
  if (!groups.empty())
    payers.push_back(default_payer({.user = user, .group = groups.front(), .start_time = time}));
  return payers;
}

std::string_view Payers::name_behind(std::string_view name) const {
  const auto found = names_.find(name);
  return found == names_.end() ? name : found->second;
}

std::span<const PayerRule> Payers::rules_for(RuleKind kind, std::string_view name) const {
  const RulesByName& rules = rules_.at(static_cast<std::size_t>(kind));
  auto found = rules.find(name);
  if (found == rules.end() && !names_.empty()) found = rules.find(name_behind(name));
  return found == rules.end() ? std::span<const PayerRule>() : found->second;
}

const PayerRule* Payers::mapping(RuleKind kind, std::string_view name, std::int64_t time) const {
  for (const PayerRule& rule : rules_for(kind, name)) {
    if (rule.validity.covers(time)) return &rule;
  }
  return nullptr;
}

std::string_view Payers::default_payer(const BillableRun& run) const {
  const PayerRule* rule = mapping(RuleKind::kUser, run.user, run.start_time);
  if (rule == nullptr) rule = mapping(RuleKind::kGroup, run.group, run.start_time);
  if (rule != nullptr) return rule->payer;
  return name_behind(run.group.empty() || run.group == kDefaultGroup ? run.user : run.group);
}

bool Payers::admits(std::string_view payer, const BillableRun& run) const {
  const auto since = members_since_.find(payer);
  if (since == members_since_.end() || run.start_time < since->second) return true;
  // A synced membership ends with the day before its user's last jobs may have started.
  return lists(payer, run, kDayS);
}

bool Payers::is_open_to(std::string_view payer, const BillableRun& run) const {
  return with_synced_members_.contains(payer) ? lists(payer, run, 0) : admits(payer, run);
}

// `grace_s` is for synced memberships.
bool Payers::lists(std::string_view payer, const BillableRun& run, std::int64_t grace_s) const {
  const auto holds = [&](const PayerRule& rule) {
    return rule.payer == payer && (rule.validity.covers(run.start_time) ||
                                   (rule.synced && rule.validity.covers(run.start_time - grace_s)));
  };
  return std::ranges::any_of(rules_for(RuleKind::kMember, run.user), holds) ||
         std::ranges::any_of(rules_for(RuleKind::kMemberGroup, run.group), holds);
}

}  // namespace jobmeter
