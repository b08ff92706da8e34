#pragma once

// Makes a scheduler hold jobs to what balances and limits leave.

#include <cstdint>
#include <filesystem>
#include <iosfwd>
#include <string>
#include <vector>

#include "reconciler/schedulers/account_client.h"
#include "reconciler/store/database.h"

namespace jobmeter {

struct EnforceOptions {
  bool is_dry_run = false;
  bool is_undo = false;
};

struct EnforceResult {
  std::int64_t changed = 0;  // Associations and jobs.
  std::int64_t failed = 0;   // The causes are on stderr.
  std::int64_t budgets = 0;  // Those for which something is set.
  std::vector<std::string> notes;
  std::filesystem::path undo_script;  // Empty if nothing is set.
};

// Writes each command to `log` before it runs.
EnforceResult enforce(Database& database, const Cluster& cluster, AccountClient& client,
                      EnforceOptions options, std::ostream& log);

}  // namespace jobmeter
