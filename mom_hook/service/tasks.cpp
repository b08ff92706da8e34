#include "mom_hook/service/tasks.h"

#include "mom_hook/hardware/placement.h"
#include "mom_hook/runs/capture.h"
#include "mom_hook/system/log.h"

namespace jobmeter::node {
namespace {

// Other starters are waiting meanwhile.
std::chrono::milliseconds lock_patience(const Node& node) {
  return std::chrono::milliseconds(300) * node.config.deadline_factor;
}

bool may_join(const Scheduler& scheduler, const Run& run, const Process& process, bool is_task) {
  const Hierarchy& hierarchy = hierarchy_of(run);
  const std::filesystem::path current = current_cgroup(hierarchy, process.id.pid);
  if (run.counter_of(current) != nullptr) return is_task;
  if (is_jobmeter_cgroup(current)) return false;
  if (is_task && (cgroup_of(hierarchy, process.parent) == current ||
                  scheduler.job_cgroup_above(hierarchy, current, run.job_id))) {
    return true;
  }
  // A site's prologue has moved the job's shell since ours ran. In an interactive job it is a
  // child.
  const auto& first = run.first_process;
  return run.on_first_node && first && is_alive(*first) &&
         (process.id == *first || process.parent == first->pid);
}

// A short job may never meet a sample.
void note_task_cpus(const Node& node, const Run& run, pid_t task) {
  const CpuSet bound = affinity_of(task);
  if (std::ranges::includes(parse_cpu_list(run.task_cpus.value_or("")), bound)) return;
  const auto add = [&](Run& latest) {
    CpuSet cpus = parse_cpu_list(latest.task_cpus.value_or(""));
    cpus.insert(bound.begin(), bound.end());
    latest.task_cpus = format_cpu_list(cpus);
  };
  const auto patience = std::chrono::milliseconds(10) * node.config.deadline_factor;
  attempt([&] { node.store.update(run.key(), add, patience); });
}

}  // namespace

bool TaskJoiner::join(const Peer& peer, const std::string& job_id) {
  // The pid may have passed to another process since it connected, so its owner is checked too.
  const auto process = find_process(peer.pid);
  const Scheduler& scheduler = *node_.scheduler;
  if (!process || !scheduler.daemon_pid() || real_uid_of(peer.pid) != peer.uid) return false;
  const auto task = scheduler.task_of(*process);
  const auto true_job_id = task ? scheduler.job_of_task(*task) : std::nullopt;
  const auto run = node_.store.run_of_job(true_job_id.value_or(job_id));
  if (!run || run->uid != peer.uid) return false;

  bool joined = false;
  const bool worked = attempt([&] {
    const Process joining = task.value_or(*process);
    if (!may_join(scheduler, *run, joining, task.has_value())) return;
    capture(node_, *run, joining.id, lock_patience(node_));
    note_task_cpus(node_, *run, joining.id.pid);
    joined = true;
  });
  if (!worked || (true_job_id && !joined)) note_missed(peer.uid);
  return joined;
}

bool TaskJoiner::catch_up() {
  if (!was_down_ && missed_users_.empty()) return true;
  return attempt([&] {
    const FileLock guard = node_.store.lock(Lock::kRuns, lock_patience(node_));
    for (const Run& run : node_.store.open_runs()) {
      if (run.task_route != TaskRoute::kService) continue;
      if (was_down_) {
        node_.store.add_gap(run, gap::kServiceDown);
      } else if (run.uid && missed_users_.contains(*run.uid)) {
        node_.store.add_gap(run, gap::kTaskMissed);
      }
    }
    was_down_ = false;
    missed_users_.clear();
  });
}

}  // namespace jobmeter::node
