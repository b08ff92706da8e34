#include "mom_hook/hooks/events.h"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>

#include "mom_hook/runs/capture.h"
#include "mom_hook/runs/lifecycle.h"
#include "mom_hook/runs/repair.h"
#include "mom_hook/runs/routes.h"
#include "mom_hook/runs/sample.h"
#include "mom_hook/runs/session_watch.h"
#include "mom_hook/system/log.h"

namespace jobmeter::node {
namespace {

std::function<bool()> returned(const Hook& hook) {
  return [&hook] { return hook.has_returned(); };
}

void adopt_and_watch(const Node& node, Hook& hook, const std::vector<Run>& candidates,
                     CounterKind kind, const std::vector<ProcessId>& processes,
                     const std::string& source = "") {
  const auto session = adopt_session(node, candidates, kind, processes, returned(hook));
  if (!session) return;
  // When the login is told to end, this must outlast the processes whose count it saves.
  for (const int number : {SIGTERM, SIGHUP}) std::signal(number, SIG_IGN);
  hook.release();
  if (!source.empty()) attempt([&] { check_session_source(node, *session, source); });
  watch_session(node, *session);
}

// A job that failed to start leaves its run open on sisters for a while. It must neither gain the
// work of its user's next job nor put that in doubt. Returns false if no run is listed, but some
// stay because they never were, and so may only be listed under another name.
bool drop_forgotten_runs(const Node& node, std::vector<Run>& runs) {
  const LiveJobs is_live = node.scheduler->live_jobs();
  const auto is_forgotten = [&](const Run& run) { return !is_live(run.job_id).value_or(true); };
  const bool any_is_live = !std::ranges::all_of(runs, is_forgotten);
  std::erase_if(runs, [&](const Run& run) {
    return is_forgotten(run) && (any_is_live || run.was_seen_live);
  });
  return any_is_live;
}

}  // namespace

void require_arguments(const Arguments& args, std::size_t count, std::size_t job_id_index) {
  if (args.size() < count || !is_valid_job_id(args[job_id_index])) {
    throw std::runtime_error(
        fmt::format("unusable arguments: {:.200}", fmt::format("{}", fmt::join(args, " "))));
  }
}

Run new_run(const Node& node, const std::string& job_id, const std::string& user) {
  return {.job_id = job_id,
          .user = user,
          .has_ssh_route = has_ssh_route(node.config),
          .task_route = has_task_route(node) ? TaskRoute::kService : TaskRoute::kNone};
}

std::optional<Process> daemons_child_above(const Node& node, pid_t pid) {
  const auto daemon = node.scheduler->daemon_pid();
  return daemon ? ancestor_below(*daemon, pid) : std::nullopt;
}

void on_job_start(const Node& node, const Hook& hook, const Run& run) {
  node.store.prepare();
  open_run(node, run, returned(hook));
  tidy_after_hook(node);
}

void on_job_end(const Node& node, const std::string& job_id) {
  node.store.prepare();
  if (!node.store.run_of_job(job_id)) repair_damaged_runs(node);
  if (const auto run = node.store.run_of_job(job_id)) close_run(node, *run, "epilogue");
  tidy_after_hook(node);
}

void on_task_launch(const Node& node, const Hook& hook, const Run& run, pid_t pid) {
  const bool captured = attempt([&] {
    node.store.update(run.key(), [&](Run& latest) { latest.arriving.insert(pid); });
    const auto task = find_process(pid);
    if (!task || !daemons_child_above(node, pid)) {
      throw std::runtime_error(fmt::format("process {} was not started by the scheduler", pid));
    }
    capture(node, run, task->id);
  });
  const char* late = hook.has_returned() ? gap::kLateCapture : nullptr;
  node.store.update(run.key(), [&](Run& latest) {
    latest.note_arrival(pid, captured ? late : gap::kTaskMissed);
  });
}

void on_attach(const Node& node, Hook& hook, const Run& run, pid_t pid) {
  const auto is_owners = [&](pid_t candidate) {
    return run.uid && real_uid_of(candidate) == run.uid;
  };
  const auto process = find_process(pid);
  if (!process || !is_owners(pid)) return;

  const Hierarchy& hierarchy = hierarchy_of(run);
  if (node.scheduler->job_cgroup(hierarchy, run.job_id)) return capture(node, run, process->id);
  const std::filesystem::path current = current_cgroup(hierarchy, pid);
  if (const Counter* counter = run.counter_of(current)) {
    if (counter->is_ssh()) attribute_session(node.store, {counter->cgroup, run.user}, {run.job_id});
    return;
  }
  std::vector<ProcessId> members = {process->id};
  for (const Process& other : processes_in_session(process->session)) {
    if (other.id.pid != pid && is_owners(other.id.pid) &&
        cgroup_of(hierarchy, other.id.pid) == current) {
      members.push_back(other.id);
    }
  }
  adopt_and_watch(node, hook, {run}, CounterKind::kSsh, members);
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
  const bool is_certain = drop_forgotten_runs(node, runs) && runs.size() == 1;
  if (runs.empty()) return;
  adopt_and_watch(node, hook, runs, is_certain ? CounterKind::kSsh : CounterKind::kDoubtfulSsh,
                  {sshd->id}, args.size() > 1 ? args[1] : "");
}

}  // namespace jobmeter::node
