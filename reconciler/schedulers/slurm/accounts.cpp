#include "reconciler/schedulers/slurm/accounts.h"

#include <fmt/format.h>

#include <boost/algorithm/string/case_conv.hpp>

#include "reconciler/schedulers/slurm/account_list.h"
#include "reconciler/schedulers/slurm/limit_steps.h"
#include "reconciler/schedulers/slurm/reported_use.h"

namespace jobmeter {
namespace {

class SlurmAccountClient : public AccountClient {
 public:
  explicit SlurmAccountClient(const ExportTarget& target)
      : programs_(target.folder), names_{boost::to_lower_copy(target.cluster), target.cluster} {
    if (names_.cluster.empty()) names_.cluster = read_slurm_config(programs_, "").at("ClusterName");
  }

  std::string cluster_name() override { return names_.cluster; }

  AccountList list_accounts() override { return accounts_by_sacctmgr(programs_, names_.cluster); }

  std::map<AssociationName, std::string> list_sole_qos() override {
    std::map<AssociationName, std::string> sole;
    const Associations associations(programs_, names_.cluster);
    for (const Association& one : associations.all()) {
      const QosChoice choice = one.qos({});
      if (one.is_user() && choice.named_default.empty() && choice.usual() != QosChoice().usual())
        sole[one.name] = choice.usual();
    }
    return sole;
  }

  LimitPlan plan_limits(const LimitRequest& request) override {
    const Controller controller = read_controller(programs_, names_.remote_cluster);
    Associations associations(programs_, names_.cluster);
    if (controller.counts_usage)
      associations.read_usage(programs_, on_cluster("sshare", names_.remote_cluster));
    Notes notes;
    const WantedLimits wanted = wanted_limits(request, controller, associations, notes);
    return {steps_towards(wanted, request, controller, associations, names_, notes),
            wanted.enforcements, notes.sentences()};
  }

  void take(const LimitStep& step) override {
    for (const CommandLine& command : step.commands)
      command.front() == "scontrol" ? move_pending(command) : run_change(command);
  }

  std::vector<CommandLine> commands_to_undo(const OwnSettings& own) override {
    std::map<AssociationName, SettingValues> originals;
    for (const auto& [name, setting] : own) {
      if (name.job_id.empty() && setting.written != setting.original)
        originals[name.association][name.name] = setting.original;
    }
    std::vector<CommandLine> commands;
    for (const auto& [association, values] : originals)
      std::ranges::move(commands_to_set(association, values, names_.cluster),
                        std::back_inserter(commands));
    return commands;
  }

  ReportedUse report_use(Period period,
                         const std::function<void(const ReportedJob&)>& visit) override {
    return use_by_sreport(programs_, names_.cluster, period, visit);
  }

 private:
  void run_change(const CommandLine& command) const {
    std::string printed;
    try {
      programs_.run(command, [&](std::string_view bytes) { printed += bytes; });
    } catch (const std::runtime_error& error) {
      throw std::runtime_error(fmt::format("`{}`: {} {}", fmt::join(command, " "), error.what(),
                                           printed.substr(0, printed.find('\n'))));
    }
  }

  // Root could change a job that has started meanwhile, so it asks again which still wait.
  void move_pending(CommandLine command) const {
    const PendingJob planned{command.back().substr(command.back().find('=') + 1)};
    for (const PendingJob& job :
         read_pending_jobs(programs_, names_.remote_cluster, planned.number())) {
      const bool are_tasks = job.id.ends_with(']') && planned.id.ends_with(']');
      if (job.id != planned.id && !are_tasks) continue;
      command.back() = "jobid=" + job.id;
      run_change(command);
    }
  }

  const SlurmPrograms programs_;
  SlurmNames names_;
};

}  // namespace

std::unique_ptr<AccountClient> slurm_account_client(const ExportTarget& target) {
  return std::make_unique<SlurmAccountClient>(target);
}

}  // namespace jobmeter
