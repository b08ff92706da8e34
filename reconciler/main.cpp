#include <csignal>

#include "reconciler/commands/commands.h"
#include "reconciler/schedulers/pbs/pbs.h"
#include "reconciler/schedulers/slurm/slurm.h"

namespace {

std::vector<jobmeter::Command> all_commands() {
  using namespace jobmeter;
  std::vector<Command> commands;
  const auto add = [&](const char* task, const std::vector<std::vector<Command>>& families) {
    for (const std::vector<Command>& family : families) {
      for (const Command& command : family) commands.emplace_back(command).task = task;
    }
  };
  add("Read the scheduler's accounting",
      {{reconcile_command(), rejects_command(), compare_command(), forget_command(),
        rewrite_command()}});
  add("Add storage, reservations and outages",
      {usage_commands(), {reservation_list_command()}, outage_commands()});
  add("Look at jobs and use",
      {{job_command(), jobs_command()}, report_commands(), application_commands()});
  add("Say what a kWh emits", {carbon_commands()});
  add("Set what jobs cost", {rate_commands(), price_commands(), node_size_commands()});
  add("Say who pays", {payer_commands(), {payer_sync_command()}});
  add("Say how much they may use",
      {allocation_commands(), grant_entry_commands(), limit_commands(), {enforce_command()}});
  add("See what is left", {balance_commands(), quote_commands()});
  add("Bill a month", {invoice_commands(), decision_commands()});
  add("Close a month", {closing_commands(), {month_end_command(), journal_command()}});
  add("Tell people", {notice_commands(), contact_commands()});
  add("Check the nodes and the estimates",
      {selftest_commands(), coverage_commands(), hardware_commands(), {backtest_command()}});
  add("Look after the database", {{doctor_command(), verify_command(), backup_command(),
                                   restore_command(), prune_command(), erase_command()},
                                  site_commands(),
                                  cluster_commands()});
  add("Share the figures", {{serve_command(commands), export_command()}});
  return commands;
}

}  // namespace

int main(int argc, char** argv) {
  // A file size limit then fails the write, like a full disk, instead of killing the program.
  std::signal(SIGXFSZ, SIG_IGN);
  return jobmeter::run_command_line(all_commands(),
                                    {jobmeter::pbs_scheduler(), jobmeter::slurm_scheduler()},
                                    {argv + 1, argv + argc});
}
