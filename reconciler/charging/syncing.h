#pragma once

// Stores what a scheduler says of its accounts.

#include <optional>
#include <string>

#include "reconciler/billing/account_sync.h"
#include "reconciler/charging/policy_change.h"

namespace jobmeter {

struct CapImport {
  std::string unit;
  Validity validity;
};

struct SyncRequest {
  AccountList list;
  std::string date;
  bool is_dated = false;  // Even the first sync holds only from `date`.
  bool is_known_whole = false;
  std::optional<CapImport> caps;
  Signature signature;
};

// Working it out writes nothing, so that a sync that finds nothing new prices nothing again.
class AccountSync {
 public:
  // Throws if the list may have been cut, and would end something.
  AccountSync(const Database& database, SyncRequest request);

  bool changes_something() const;
  // "oak has 300 accounts and 900 users."
  std::string describe_list() const;
  PolicyChange store(Database& database) const;

 private:
  void store_caps(Database& database, const CapImport& terms, PolicyChange& change) const;

  SyncRequest request_;
  bool has_new_entries_ = false;
  bool has_new_rules_ = false;
  SyncedRules synced_;
};

}  // namespace jobmeter
