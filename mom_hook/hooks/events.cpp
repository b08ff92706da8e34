#include "mom_hook/hooks/events.h"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>

#include "mom_hook/runs/capture.h"
#include "mom_hook/runs/lifecycle.h"
#include "mom_hook/runs/routes.h"
#include "mom_hook/runs/sample.h"
#include "mom_hook/runs/sessions.h"
#include "mom_hook/schedulers/mom/mom.h"
#include "mom_hook/system/log.h"
#include "mom_hook/system/words.h"

namespace jobmeter::node {
namespace {

void require_arguments(const Arguments& args, std::size_t count, std::size_t job_id_index) {
  if (args.size() < count || !is_valid_job_id(args[job_id_index])) {
    throw std::runtime_error(
        fmt::format("unusable arguments: {:.200}", fmt::format("{}", fmt::join(args, " "))));
  }
}

Run new_run(const Config& config, const std::string& job_id, const std::string& user) {
  return {.job_id = job_id,
          .user = user,
          .has_ssh_route = has_ssh_route(config),
          .task_route = has_task_route(config) ? TaskRoute::kService : TaskRoute::kNone};
}

// `pid` or its ancestor that MOM forked. Never MOM itself.
std::optional<Process> mom_child_above(const Config& config, pid_t pid) {
  const auto mom = mom_pid(config);
  return mom ? ancestor_below(*mom, pid) : std::nullopt;
}

std::function<bool()> returned(const Hook& hook) {
  return [&hook] { return hook.has_returned(); };
}

void close_job(const Node& node, const std::string& job_id) {
  if (const auto run = node.store.run_of_job(job_id)) close_run(node, *run, "epilogue");
  tidy_after_hook(node);
}

void adopt_and_watch(const Node& node, Hook& hook, const std::vector<Run>& candidates,
                     const std::vector<ProcessId>& processes) {
  const auto session = adopt_session(node, candidates, processes, returned(hook));
  if (!session) return;
  // When the login is told to end, this must outlast the processes whose count it saves.
  for (const int number : {SIGTERM, SIGHUP}) std::signal(number, SIG_IGN);
  hook.release();
  watch_session(node, *session);
}

// A job that failed to start leaves its run open on sisters for a while, and must not put its
// user's next job in doubt. If no run has a job file, the files prove nothing.
void drop_runs_that_mom_forgot(const Config& config, std::vector<Run>& runs) {
  const std::vector<std::string> job_files = names_in(config.mom_priv() / "jobs");
  const auto is_forgotten = [&](const Run& run) { return !has_job_file(job_files, run.job_id); };
  if (!std::ranges::all_of(runs, is_forgotten)) std::erase_if(runs, is_forgotten);
}

void launch_pbs_task(const Node& node, const Hook& hook, const Run& run, pid_t pid) {
  const bool captured = attempt([&] {
    node.store.update(run.key(), [&](Run& latest) { latest.arriving.insert(pid); });
    const auto task = find_process(pid);
    if (!task || !mom_child_above(node.config, pid)) {
      throw std::runtime_error(fmt::format("process {} was not started by MOM", pid));
    }
    capture(node, run, task->id);
  });
  const char* late = hook.has_returned() ? gap::kLateCapture : nullptr;
  node.store.update(run.key(), [&](Run& latest) {
    latest.note_arrival(pid, captured ? late : gap::kTaskMissed);
    if (run.on_first_node)
      latest.has_one_node = lists_one_node(node.config.mom_home / "aux" / run.job_id);
  });
}

void attach_to_pbs_job(const Node& node, Hook& hook, const Run& run, pid_t pid) {
  // PBS calls the hook before it checks whose process this is.
  const auto is_owners = [&](pid_t candidate) {
    return run.uid && real_uid_of(candidate) == run.uid;
  };
  const auto process = find_process(pid);
  if (!process || !is_owners(pid)) return;

  const Hierarchy& hierarchy = hierarchy_of(run);
  if (scheduler_cgroup(hierarchy, run.job_id)) return capture(node, run, process->id);
  const std::filesystem::path current = current_cgroup(hierarchy, pid);
  if (const Counter* counter = run.counter_of(current)) {
    if (counter->is_ssh()) attribute_session(node.store, {counter->cgroup, run.user}, {run.job_id});
    return;
  }
  // PBS attaches the process's whole Unix session.
  std::vector<ProcessId> members = {process->id};
  for (const Process& other : processes_in_session(process->session)) {
    if (other.id.pid != pid && is_owners(other.id.pid) &&
        cgroup_of(hierarchy, other.id.pid) == current) {
      members.push_back(other.id);
    }
  }
  adopt_and_watch(node, hook, {run}, members);
}

}  // namespace

void on_prologue(const Node& node, Hook& hook, const Arguments& args) {
  require_arguments(args, 2, 0);
  const char* node_number = std::getenv("PBS_NODENUM");
  if (node_number != nullptr && to_integer(node_number).value_or(0) != 0) {
    return on_parallel_prologue(node, hook, args);
  }
  node.store.prepare();
  const auto job = mom_child_above(node.config, hook.caller());
  if (!job) {
    throw std::runtime_error(
        fmt::format("job {} is not measured: the prologue is not below a child of the pid in {}",
                    args[0], (node.config.mom_priv() / "mom.lock").string()));
  }
  // Both the PBS hook and a script may be installed, or a script twice.
  const auto open = node.store.run_of_job(args[0]);
  if (open && (open->by_pbs_hook || open->first_process == job->id)) return;

  Run run = new_run(node.config, args[0], args[1]);
  run.on_first_node = true;
  run.first_process = job->id;
  const char* node_file = std::getenv("PBS_NODEFILE");
  run.has_one_node =
      lists_one_node(node_file != nullptr ? node_file : node.config.mom_home / "aux" / args[0]);
  open_run(node, run, returned(hook));
  tidy_after_hook(node);
}

void on_parallel_prologue(const Node& node, Hook& hook, const Arguments& args) {
  require_arguments(args, 2, 0);
  node.store.prepare();
  open_run(node, new_run(node.config, args[0], args[1]), returned(hook));
  tidy_after_hook(node);
}

void on_epilogue(const Node& node, Hook&, const Arguments& args) {
  require_arguments(args, 2, 0);
  node.store.prepare();
  close_job(node, args[0]);
}

void on_pbs_event(const Node& node, Hook& hook, const Arguments& args) {
  require_arguments(args, 6, 1);
  node.store.prepare();
  const std::string& event = args[0];
  const std::string& job_id = args[1];
  const auto pid = static_cast<pid_t>(to_integer(args[4]).value_or(0));
  if (event == "epilogue" || event == "end") return close_job(node, job_id);

  Run run = new_run(node.config, job_id, args[2]);
  run.by_pbs_hook = true;
  run.task_route = TaskRoute::kScheduler;
  run.run_count = to_integer(args[3]);
  run.on_first_node = args[5] == "first";
  if (event == "begin") {
    open_run(node, run, returned(hook));
    return tidy_after_hook(node);
  }
  // A job that began before the hook was installed stays unmeasured.
  const auto open = node.store.run_of_job(job_id);
  if (open && event == "launch") launch_pbs_task(node, hook, *open, pid);
  if (open && event == "attach") attach_to_pbs_job(node, hook, *open, pid);
}

void on_ssh_session(const Node& node, Hook& hook, const Arguments& args) {
  std::vector<Run> runs = node.store.open_runs();
  if (runs.empty() || args.empty()) return;
  // One account may go by several names, so the number decides.
  const std::optional<uid_t> uid = uid_of_user(args[0]);
  std::erase_if(runs, [&](const Run& run) { return !uid || *uid == 0 || run.uid != uid; });
  const auto sshd = find_process(hook.caller());
  if (runs.empty() || !sshd) return;
  node.store.prepare();
  drop_runs_that_mom_forgot(node.config, runs);
  adopt_and_watch(node, hook, runs, {sshd->id});
}

}  // namespace jobmeter::node
