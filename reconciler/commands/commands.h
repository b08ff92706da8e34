#pragma once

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
Command restore_command();
Command prune_command();
Command forget_command();
Command erase_command();
Command export_command();
Command payer_sync_command();
Command enforce_command();
Command compare_command();
Command journal_command();
Command month_end_command();
Command doctor_command();
Command reservation_list_command();
Command serve_command(std::vector<Command> commands);  // It answers the served ones among them.
std::vector<Command> site_commands();
std::vector<Command> cluster_commands();
std::vector<Command> rate_commands();
std::vector<Command> payer_commands();
std::vector<Command> node_size_commands();
std::vector<Command> usage_commands();
std::vector<Command> outage_commands();
std::vector<Command> allocation_commands();
std::vector<Command> grant_entry_commands();
std::vector<Command> limit_commands();
std::vector<Command> price_commands();
std::vector<Command> quote_commands();
std::vector<Command> balance_commands();
std::vector<Command> invoice_commands();
std::vector<Command> decision_commands();
std::vector<Command> closing_commands();
std::vector<Command> notice_commands();
std::vector<Command> contact_commands();
std::vector<Command> report_commands();
std::vector<Command> carbon_commands();
std::vector<Command> application_commands();
std::vector<Command> hardware_commands();
std::vector<Command> coverage_commands();
std::vector<Command> selftest_commands();

}  // namespace jobmeter
