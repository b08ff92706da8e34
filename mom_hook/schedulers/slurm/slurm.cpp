#include "mom_hook/schedulers/slurm/slurm.h"

#include <fmt/format.h>

#include <cstdlib>

#include "common/run_program.h"
#include "mom_hook/schedulers/slurm/daemons.h"
#include "mom_hook/schedulers/slurm/gpus.h"
#include "mom_hook/schedulers/slurm/hook_scripts.h"
#include "mom_hook/schedulers/slurm/job_cgroups.h"
#include "mom_hook/system/log.h"
#include "mom_hook/system/words.h"
#include "parsers/hosts.h"

namespace jobmeter::node {
namespace {

namespace fs = std::filesystem;

fs::path conf_file(const Config& config) { return config.scheduler_home / "slurm.conf"; }

// Empty if the Prolog was told none that can be read.
std::vector<std::string> nodes_of(const Run& run) {
  std::vector<std::string> nodes;
  if (run.host_list) attempt([&] { nodes = expand_hosts(*run.host_list); });
  return nodes;
}

class Slurm : public Scheduler {
 public:
  explicit Slurm(Config config) : config_(std::move(config)) {}

  std::optional<pid_t> daemon_pid() const override {
    if (!slurmd_ || !is_alive(slurmd_->id)) slurmd_ = find_slurmd();
    return slurmd_ ? std::optional(slurmd_->id.pid) : std::nullopt;
  }

  // A job may hold a node and have no step on it, so the answer is never no.
  LiveJobs live_jobs() const override {
    auto jobs = std::make_shared<std::optional<std::set<std::string>>>();
    return [jobs](const std::string& job_id) {
      if (!*jobs) *jobs = jobs_with_steps();
      return (*jobs)->contains(job_id) ? std::optional(true) : std::nullopt;
    };
  }

  // Jobs run on while slurmctld is down.
  bool server_has_job(const Run& run) const override {
    constexpr int kNoSuchProgram = 127;
    const ProgramResult listed =
        run_program({"env", "SLURM_CONF=" + conf_file(config_).string(), squeue(), "--noheader",
                     "--all", "--format=%A", "--nodelist=" + run.host.value_or(config_.host)},
                    {.timeout_s = 10});
    if (listed.status == 0) return std::ranges::count(split_lines(listed.output), run.job_id) > 0;
    log_warning(
        fmt::format("cannot ask squeue about job {}: {:.200}", run.job_id, trimmed(listed.output)));
    return listed.status != kNoSuchProgram;
  }

  std::set<std::string> hosts_of(const Run& run) const override {
    const std::vector<std::string> nodes = nodes_of(run);
    return SlurmConf(conf_file(config_)).with_other_names({nodes.begin(), nodes.end()});
  }

  std::optional<std::string> job_named_by(pid_t pid) const override {
    return environment_value(pid, "SLURM_JOB_ID");
  }

  std::optional<Process> task_of(const Process& asking) const override {
    return stepds_child_above(asking);
  }

  // In a heterogeneous job, every part's tasks have the first part's SLURM_JOB_ID.
  std::optional<std::string> job_of_task(const Process& task) const override {
    return job_of_stepd(task.parent);
  }

  bool has_task_route() const override {
    const setup::Target here{.config = config_};
    return is_active(here, setup::kTaskProlog) &&
           is_called(here, SlurmConf(conf_file(config_)), setup::kTaskProlog);
  }

  // The Prolog names it, if there is one.
  std::optional<fs::path> job_cgroup(const Hierarchy&, const std::string&) const override {
    return std::nullopt;
  }

  std::optional<fs::path> job_cgroup_above(const Hierarchy&, fs::path cgroup,
                                           const std::string& job_id) const override {
    const auto job = job_cgroup_holding(std::move(cgroup));
    const std::string name = job.value_or("").filename();
    return name.starts_with("job_") && name != "job_" + job_id ? std::nullopt : job;
  }

  bool needs_pins() const override { return true; }
  void remove_unpinned(const fs::path& cgroup) const override { remove_job_cgroup(cgroup); }

  bool tracks_by(const fs::path& cgroup) const override {
    return job_cgroup_holding(cgroup).has_value();
  }

  // Even on one node all of a job's work comes in tasks, the batch script included.
  std::set<std::string> gaps_at_closing(const Run& run, const std::string&) const override {
    const bool has_route = run.task_route == TaskRoute::kScheduler ||
                           (run.task_route == TaskRoute::kService &&
                            (config_.task_route == RouteSetting::kYes || has_task_route()));
    return has_route ? std::set<std::string>{} : std::set<std::string>{gap::kNoTaskRoute};
  }

 private:
  // A hook has no PATH, and a site's Slurm may be on none.
  std::string squeue() const {
    std::error_code absent;
    const fs::path slurmd =
        fs::read_symlink(fmt::format("/proc/{}/exe", daemon_pid().value_or(0)), absent);
    const fs::path beside = slurmd.parent_path().parent_path() / "bin/squeue";
    return !absent && fs::exists(beside, absent) ? beside : "squeue";
  }

  Config config_;
  mutable std::optional<Process> slurmd_;  // Finding it means reading all of /proc.
};

std::optional<std::string> variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? std::optional<std::string>(value) : std::nullopt;
}

// Each of these becomes part of a path.
std::optional<std::string> plain_variable(const char* name) {
  auto value = variable(name);
  if (value && (value->starts_with('.') || value->find_first_of("/*?[") != std::string::npos ||
                !is_valid_job_id(*value))) {
    throw std::runtime_error(fmt::format("unusable {}: {:.200}", name, *value));
  }
  return value;
}

std::string required_variable(const char* name) {
  if (auto value = plain_variable(name)) return *value;
  throw std::runtime_error(fmt::format("{} is not set: only slurmd runs this hook", name));
}

// With PrologFlags=RunInJob both hooks run inside the job's cgroup, which then needs no pin.
std::optional<fs::path> job_cgroup_of_hook(const Node& node, const std::string& job_id) {
  for (const Hierarchy& hierarchy : mounted_hierarchies()) {
    const auto own = cgroup_of(hierarchy, getpid());
    auto job = own ? node.scheduler->job_cgroup_above(hierarchy, *own, job_id) : std::nullopt;
    if (job) return job;
  }
  return std::nullopt;
}

// A site may have put the Prolog in twice.
bool was_just_opened(const Node& node, const Run& run) {
  constexpr std::int64_t kLongestPrologMs = 60'000;
  const auto open = node.store.run_of_job(run.job_id);
  return open && open->run_count == run.run_count && now_ms() - open->opened_ms < kLongestPrologMs;
}

void on_slurm_prolog(const Node& node, Hook& hook, const Arguments&) {
  const SlurmJob job{.id = required_variable("SLURM_JOB_ID"),
                     .uid = required_variable("SLURM_JOB_UID"),
                     .node = required_variable("SLURMD_NODENAME"),
                     .sluid = plain_variable("SLURM_JOB_SLUID")};
  Run run = new_run(node, job.id, variable("SLURM_JOB_USER").value_or(job.uid));
  run.host = job.node;
  run.host_list = variable("SLURM_NODELIST");
  const auto restarts = to_integer(variable("SLURM_JOB_RESTART_COUNT").value_or(""));
  if (restarts) run.run_count = *restarts + 1;
  if (was_just_opened(node, run)) return;

  const std::vector<std::string> nodes = nodes_of(run);
  run.has_one_node = nodes.size() == 1;
  // The batch script runs there, so a count of nothing shows that the cgroup was foreseen wrongly.
  run.on_first_node = nodes.empty() || nodes[0] == job.node;
  const SlurmConf conf(conf_file(node.config));
  run.gpus = identify_gpus(
      {conf, node.config.scheduler_home, job.node, node.config.hardware.proc_root},
      variable("SLURM_JOB_GPUS").value_or(""), variable("CUDA_VISIBLE_DEVICES").value_or(""));
  // Otherwise this hook waits for the node's first step, and ssh may have come before that.
  if (!runs_prolog_at_start(conf, true)) run.has_ssh_route = false;

  if (const auto own = job_cgroup_of_hook(node, job.id)) {
    run.counters = {{*own, CounterKind::kScheduler}};
  } else {
    for (const fs::path& cgroup : foreseen_job_cgroups(node.config.scheduler_home, conf, job)) {
      run.counters.push_back({cgroup, CounterKind::kScheduler});
      run.pinned.insert(cgroup);
    }
  }
  on_job_start(node, hook, run);
}

void on_slurm_epilog(const Node& node, Hook&, const Arguments&) {
  on_job_end(node, required_variable("SLURM_JOB_ID"));
}

}  // namespace

SchedulerSupport slurm_support() {
  return {&slurm_installer(),
          [](const Config& config) -> std::unique_ptr<const Scheduler> {
            return std::make_unique<Slurm>(config);
          },
          {{"slurm-prolog", on_slurm_prolog, "for Slurm's Prolog: a job starts on this node"},
           {"slurm-epilog", on_slurm_epilog, "for Slurm's Epilog: a job has ended on this node"}}};
}

}  // namespace jobmeter::node
