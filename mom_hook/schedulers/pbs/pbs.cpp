#include "mom_hook/schedulers/pbs/pbs.h"

#include <fmt/format.h>

#include <cctype>
#include <thread>

#include "mom_hook/runs/metering.h"
#include "mom_hook/schedulers/mom/mom.h"
#include "mom_hook/system/words.h"

namespace jobmeter::node {
namespace {

std::string systemd_escaped(std::string_view name) {
  std::string escaped;
  for (const unsigned char c : name) {
    const bool plain = std::isalnum(c) != 0 || c == '.' || c == '_';
    escaped += plain ? std::string(1, static_cast<char>(c)) : fmt::format("\\x{:02x}", c);
  }
  return escaped;
}

class Pbs : public Mom {
 public:
  using Mom::Mom;

  bool has_task_route() const override { return false; }  // The hook itself sees each task.
  bool places_tasks_after_hooks() const override { return true; }

  // From the file of pbs_cgroups. A job's environment says the same, but its user can change that.
  std::set<std::string> gpus_of(const Run& run) const override {
    const std::string text = read_file(mom_aux(config_) / (run.job_id + ".env")).value_or("");
    const auto gpus =
        split(value_after(text, "CUDA_VISIBLE_DEVICES=").value_or(""), ",", EmptyParts::kDropLast);
    return {gpus.begin(), gpus.end()};
  }

  std::set<std::string> gaps_at_closing(const Run& run,
                                        const std::string& closed_by) const override {
    std::set<std::string> gaps;
    if (!run.by_event_hook) return gaps;
    // PBS restarts a checkpointed job without telling any hook.
    std::error_code missing;
    if (exists(config_.scheduler_home / "checkpoint" / (run.job_id + ".CK"), missing)) {
      gaps.insert(gap::kCheckpointed);
    }
    if (closed_by == "no_epilogue" && !run.has_one_node &&
        !is_enabled_hook(read_file(mom_priv(config_) / kPbsHookSettings))) {
      gaps.insert(gap::kNoTaskRoute);
    }
    return gaps;
  }

 private:
  std::vector<std::string> cgroup_names(const std::string& job_id) const override {
    return {"pbs_jobs.service/jobid/" + job_id, "pbspro.service/jobid/" + job_id,
            "pbspro/" + job_id, "pbspro.slice/pbspro-" + systemd_escaped(job_id) + ".slice",
            "pbs_jobs.service/jobs/" + job_number(job_id, '.')};
  }
};

// pbs_cgroups names the job's GPUs in a hook that runs after ours. Their count begins then.
void meter_gpus_once_named(const Node& node, Hook& hook, const std::string& job_id) {
  using namespace std::chrono_literals;
  if (!is_enabled_hook(read_file(mom_priv(node.config) / "hooks/pbs_cgroups.HK"))) return;
  hook.release();
  const std::filesystem::path file = mom_aux(node.config) / (job_id + ".env");
  for (auto waited = 0ms; waited < 30s && !exists(file); waited += 20ms)
    std::this_thread::sleep_for(20ms);
  std::this_thread::sleep_for(20ms);  // It is written just after it is made.
  const auto run = node.store.run_of_job(job_id);
  if (run && !node.scheduler->gpus_of(*run).empty()) meter_opening(node, *run);
}

// From hook.py: EVENT JOB_ID USER RUN_COUNT PID first|other.
void on_pbs_event(const Node& node, Hook& hook, const Arguments& args) {
  require_arguments(args, 6, 1);
  const std::string& event = args[0];
  const std::string& job_id = args[1];
  if (event == "epilogue" || event == "end") return on_job_end(node, job_id);
  if (event == "begin") {
    Run run = new_run(node, job_id, args[2]);
    run.by_event_hook = true;
    run.task_route = TaskRoute::kScheduler;
    run.run_count = to_integer(args[3]);
    run.on_first_node = args[5] == "first";
    on_job_start(node, hook, run);
    return meter_gpus_once_named(node, hook, job_id);
  }
  node.store.prepare();
  const auto run = node.store.run_of_job(job_id);
  if (!run) return;  // A job that began before the hook was installed stays unmeasured.
  const auto pid = static_cast<pid_t>(to_integer(args[4]).value_or(0));
  if (event == "attach") on_attach(node, hook, *run, pid);
  if (event != "launch") return;
  on_task_launch(node, hook, *run, pid);
  // The node file is not there yet when the job begins.
  if (run->on_first_node && !run->has_one_node && lists_one_node(mom_aux(node.config) / job_id)) {
    node.store.update(run->key(), [](Run& latest) { latest.has_one_node = true; });
  }
}

}  // namespace

bool is_enabled_hook(const std::optional<std::string>& settings) {
  return settings && value_after(*settings, "enabled=") != "false";
}

SchedulerSupport pbs_support() {
  return {&pbs_installer(),
          [](const Config& config) -> std::unique_ptr<const Scheduler> {
            return std::make_unique<Pbs>(config);
          },
          {{"pbs-hook", on_pbs_event, "for the PBS hook: a job event"}}};
}

}  // namespace jobmeter::node
