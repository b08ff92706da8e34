#pragma once

// What `reconcile` does once it has read the logs.

#include "reconciler/commands/account_target.h"
#include "reconciler/commands/command.h"

namespace jobmeter {

// Only where some balance can refuse jobs. It warns if it fails.
void read_queues(Database& database, const Arguments& arguments);

// These say nothing unless something has changed. They throw if they fail.
void sync_by_timer(Database& database, const AccountTarget& target, const Arguments& arguments);
void enforce_by_timer(Database& database, const AccountTarget& target, const Arguments& arguments);

}  // namespace jobmeter
