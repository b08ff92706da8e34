#pragma once

// Which cluster's accounts a command is about, and where its scheduler is asked.

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "reconciler/commands/command.h"

namespace jobmeter {

struct AccountTarget {
  const Scheduler* scheduler = nullptr;
  std::optional<std::string> cluster;  // As jobmeter calls it, if that was said.
  bool is_section = false;
  ExportTarget programs;

  std::unique_ptr<AccountClient> client() const;
  // Of the scheduler's cluster of that name. These throw if it is not the one that was said.
  std::optional<Cluster> find_cluster(const Database& database,
                                      const std::string& logged_name) const;
  Cluster choose_cluster(Database& database, const std::string& logged_name) const;
};

std::vector<Option> account_target_options();
const Scheduler& scheduler_with_accounts(const Arguments& arguments);

// From --cluster, --sacct-cluster and the config. Throws UsageError where it would have to guess.
AccountTarget account_target_of(const Arguments& arguments);
// The top of the config and its sections, where they say yes to `key`.
std::vector<AccountTarget> account_targets_with(const std::string& key, const Arguments& arguments);

}  // namespace jobmeter
