#include <csignal>

#include "reconciler/commands/commands.h"
#include "reconciler/schedulers/pbs/pbs.h"
#include "reconciler/schedulers/slurm/slurm.h"

namespace {

std::vector<jobmeter::Command> all_commands() {
  using namespace jobmeter;
  std::vector<Command> commands = {reconcile_command(), job_command(),     jobs_command(),
                                   rejects_command(),   rewrite_command(), backtest_command(),
                                   verify_command(),    backup_command(),  restore_command(),
                                   prune_command(),     forget_command(),  export_command()};
  for (const std::vector<Command>& more :
       {rate_commands(), payer_commands(), node_size_commands(), allocation_commands(),
        price_commands(), balance_commands(), invoice_commands(), decision_commands(),
        closing_commands(), report_commands(), carbon_commands(), hardware_commands(),
        coverage_commands(), selftest_commands(), site_commands(), cluster_commands()}) {
    commands.insert(commands.end(), more.begin(), more.end());
  }
  commands.push_back(serve_command(commands));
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
