#pragma once

// The commands that fill the database and look at its runs.

#include "reconciler/commands/command.h"

namespace jobmeter {

Command reconcile_command();
Command job_command();
Command jobs_command();
Command rejects_command();
Command rewrite_command();
Command backtest_command();
Command verify_command();
Command backup_command();

}  // namespace jobmeter
