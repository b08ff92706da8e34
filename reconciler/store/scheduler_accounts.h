#pragma once

// What is known of a scheduler's accounts, and what has been set on them. `cluster` is the
// scheduler's own name for it.

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "reconciler/billing/account_sync.h"
#include "reconciler/billing/enforcement.h"
#include "reconciler/store/database.h"

namespace jobmeter {

// By cluster.
std::map<std::string, std::vector<AccountFact>> synced_entries(const Database& database);
void save_synced_entries(Database& database, const AccountList& list);

OwnSettings own_settings(const Database& database, const std::string& cluster);
// Without a setting, the scheduler has the site's own again.
void save_own_setting(Database& database, const std::string& cluster, const SettingName& name,
                      const std::optional<OwnSetting>& setting);
// For a restore: the scheduler still has what the present database says, whatever the backup says.
void take_over_own_settings(Database& database, const std::filesystem::path& present);

std::vector<Enforcement> enforcements_of(const Database& database, const std::string& payer,
                                         const std::string& unit, std::int64_t limit_id);
void save_enforcements(Database& database, const std::string& cluster,
                       const std::vector<Enforcement>& enforcements);

WhenSpent when_spent_on(const Database& database, const Cluster& cluster);
void save_when_spent(Database& database, const Cluster& cluster, const WhenSpent& when_spent);

}  // namespace jobmeter
