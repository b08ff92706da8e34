#include "reconciler/charging/syncing.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "common/messages.h"
#include "reconciler/charging/rule_changes.h"
#include "reconciler/model/wording.h"
#include "reconciler/store/grants.h"
#include "reconciler/store/policy.h"
#include "reconciler/store/scheduler_accounts.h"

namespace jobmeter {
namespace {

// The amount of the grant or limit that an earlier import made of the same cap, if any did.
std::optional<Cost> amount_imported_before(const ImportedCap& cap, const Policy& policy) {
  if (cap.grant) {
    for (const Grant* old : policy.grants_of(cap.grant->payer)) {
      if (old->unit == cap.grant->unit && old->note == cap.grant->note &&
          old->validity.from == cap.grant->validity.from)
        return old->amount;
    }
    return std::nullopt;
  }
  const Limit& limit = cap.limit.value();
  for (auto [at, end] = policy.limits_by_payer.equal_range(limit.payer); at != end; ++at) {
    const Limit& old = policy.limits[at->second];
    if (!old.removed && old.user == limit.user && old.unit == limit.unit &&
        old.validity.from == limit.validity.from)
      return old.amount;
  }
  return std::nullopt;
}

}  // namespace

AccountSync::AccountSync(const Database& database, SyncRequest request)
    : request_(std::move(request)) {
  const AccountList& list = request_.list;
  std::map<std::string, std::vector<AccountFact>> by_cluster = synced_entries(database);
  const std::vector<AccountFact> last = std::exchange(by_cluster[list.cluster], list.entries);
  if (const std::string doubt = doubt_about(list, last);
      !doubt.empty() && !request_.is_known_whole) {
    throw std::runtime_error(
        fmt::format("the list of {}'s accounts may have been cut short: {}. Nothing was changed. "
                    "If it is whole, run `jobmeter payer sync` with --yes",
                    list.cluster, doubt));
  }
  has_new_entries_ = last != list.entries;
  std::vector<AccountFact> all;
  for (const auto& [cluster, entries] : by_cluster)
    all.insert(all.end(), entries.begin(), entries.end());
  const std::vector<PayerRule> old = standing_rules(database);
  synced_ =
      sync_rules(old, all, request_.date, last.empty() && !request_.is_dated, database.calendar());
  const auto kept = std::ranges::count_if(
      old, [](const PayerRule& rule) { return rule.synced && rule.validity.until.empty(); });
  has_new_rules_ =
      synced_.unchanged != kept || synced_.unchanged != std::ssize(synced_.rules.listed);
}

bool AccountSync::changes_something() const {
  return has_new_entries_ || has_new_rules_ || request_.caps;
}

std::string AccountSync::describe_list() const {
  std::set<std::string_view> users;
  for (const AccountFact& entry : request_.list.entries) {
    if (entry.kind == RuleKind::kMember) users.insert(entry.name);
  }
  return fmt::format(
      "{} has {} and {}.", request_.list.cluster,
      counted(std::ranges::count(request_.list.entries, RuleKind::kAccount, &AccountFact::kind),
              "account"),
      counted(std::ssize(users), "user"));
}

PolicyChange AccountSync::store(Database& database) const {
  save_synced_entries(database, request_.list);
  PolicyChange change = store_rules(database, synced_.rules, request_.signature);
  change.message = describe_list() + ' ' + change.message;
  if (!synced_.mapped_accounts.empty()) {
    change.notes.push_back(
        fmt::format("Your own rules give these accounts to other payers, so their parents and "
                    "coordinators are left out: {}.",
                    first_few(synced_.mapped_accounts)));
  }
  if (request_.caps) store_caps(database, *request_.caps, change);
  return change;
}

void AccountSync::store_caps(Database& database, const CapImport& terms,
                             PolicyChange& change) const {
  const AccountList& list = request_.list;
  const Policy policy = read_policy(database);
  const OwnSettings own = own_settings(database, list.cluster);
  std::vector<AccountCap> caps = list.caps;
  const auto passed_over = std::erase_if(caps, [&](const AccountCap& cap) {
    const auto ours = own.find(cap.setting);
    return ours != own.end() &&
           (ours->second.written != ours->second.original || !ours->second.imported);
  });
  std::int64_t grants = 0;
  std::int64_t limits = 0;
  std::int64_t as_before = 0;
  std::vector<std::string> unfit;
  std::vector<std::string> changed;
  for (const ImportedCap& one : import_caps(caps, list, terms.unit, terms.validity, policy.payers,
                                            request_.signature.time)) {
    const std::string whose = describe(one.cap.setting.association);
    if (!one.grant && !one.limit) {
      unfit.push_back(whose);
      continue;
    }
    if (const auto before = amount_imported_before(one, policy)) {
      if (before != (one.grant ? one.grant->amount : one.limit->amount)) {
        changed.push_back(whose);
        continue;
      }
      ++as_before;
    } else if (one.grant) {
      add_grant(database, *one.grant, request_.signature);
      ++grants;
    } else {
      add_limit(database, *one.limit, request_.signature);
      ++limits;
    }
    const std::string minutes = std::to_string(one.cap.minutes);
    save_own_setting(database, list.cluster, one.cap.setting,
                     OwnSetting{minutes, minutes, minutes, true});
  }
  change.notes.push_back(fmt::format(
      "From its caps: {} and {} added, {} as before{}.", counted(grants, "grant"),
      counted(limits, "limit"), as_before,
      passed_over == 0 ? ""
                       : fmt::format(", and {} passed over that `enforce` wrote", passed_over)));
  if (!unfit.empty())
    warn(fmt::format("no limit covers the same jobs as these caps, so they stay the site's: {}",
                     first_few(unfit)));
  if (!changed.empty()) {
    warn(
        fmt::format("these caps have changed since they were imported, and stay the site's: {}. "
                    "Adjust their grants or limits to match, and clear them",
                    first_few(changed)));
  }
}

}  // namespace jobmeter
