#pragma once

// Keeps payer rules in step with a scheduler's accounts, and touches no rule that a person set.

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "reconciler/billing/enforcement.h"
#include "reconciler/billing/grant.h"
#include "reconciler/billing/rule_dating.h"

namespace jobmeter {

// One thing that a scheduler says of an account: that it exists (kAccount), its kParent, a kMember,
// a kManager, or a kUser whose default it is.
struct AccountFact {
  RuleKind kind = RuleKind::kAccount;
  std::string name;
  std::string account;

  // NOLINTNEXTLINE(modernize-use-nullptr): a false alarm.
  auto operator<=>(const AccountFact&) const = default;
};

// A cap on an association's use, which a site has set as its budget.
struct AccountCap {
  SettingName setting;
  std::int64_t minutes = 0;
};

struct AccountList {
  std::string cluster;
  std::vector<AccountFact> entries;  // In the scheduler's order, each once.
  std::vector<AccountCap> caps;
  bool has_last_line_break = true;
};

// Why `list` may be only a part, if it lacks some of what the last sync found. Otherwise empty.
std::string doubt_about(const AccountList& list, const std::vector<AccountFact>& last_entries);

struct SyncedRules {
  DatedRules rules;
  std::int64_t unchanged = 0;                // Of those that are listed.
  std::vector<std::string> mapped_accounts;  // Those that a person has given to another payer.
};

// `entries` are those of all clusters. Where they disagree, the earlier one holds. What changes
// holds from `date`; with `from_the_start`, a rule for a name that has had none holds from the
// start.
SyncedRules sync_rules(const std::vector<PayerRule>& old, const std::vector<AccountFact>& entries,
                       const std::string& date, bool from_the_start, const Calendar& calendar);

// What a cap becomes: a grant, or a limit if it is a user's or has other accounts' caps below it.
struct ImportedCap {
  AccountCap cap;
  std::optional<GrantTerms> grant;
  std::optional<Limit> limit;  // Neither is set where no limit would cover the same jobs.
};

// `caps` are of `list`. Their minutes become hours.
std::vector<ImportedCap> import_caps(const std::vector<AccountCap>& caps, const AccountList& list,
                                     const std::string& unit, const Validity& validity,
                                     const Payers& payers, std::int64_t time);

}  // namespace jobmeter
