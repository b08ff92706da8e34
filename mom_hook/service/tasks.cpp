#include "mom_hook/service/tasks.h"

#include "mom_hook/runs/capture.h"
#include "mom_hook/system/log.h"

namespace jobmeter::node {
namespace {

// Other starters are waiting meanwhile.
constexpr std::chrono::milliseconds kSocketLockPatience(300);

bool may_join(const Scheduler& scheduler, const Run& run, const Process& process, bool is_task) {
  const Hierarchy& hierarchy = hierarchy_of(run);
  const std::filesystem::path current = current_cgroup(hierarchy, process.id.pid);
  if (run.counter_of(current) != nullptr) return is_task;
  if (is_jobmeter_cgroup(current)) return false;
  if (is_task && (cgroup_of(hierarchy, scheduler.daemon_pid().value_or(0)) == current ||
                  scheduler.job_cgroup_above(hierarchy, current, run.job_id))) {
    return true;
  }
  // A site's prologue has moved the job's shell since ours ran. In an interactive job it is a
  // child.
  const auto& first = run.first_process;
  return run.on_first_node && first && is_alive(*first) &&
         (process.id == *first || process.parent == first->pid);
}

}  // namespace

bool TaskJoiner::join(const Peer& peer, const std::string& job_id) {
  // The pid may have passed to another process since it connected, so its owner is checked too.
  const auto process = find_process(peer.pid);
  const Scheduler& scheduler = *node_.scheduler;
  if (!process || !scheduler.daemon_pid() || real_uid_of(peer.pid) != peer.uid) return false;
  const auto run = node_.store.run_of_job(job_id);
  if (!run || run->uid != peer.uid) return false;

  bool joined = false;
  const bool worked = attempt([&] {
    const auto task = scheduler.task_of(*process);
    if (!may_join(scheduler, *run, task.value_or(*process), task.has_value())) return;
    capture(node_, *run, task.value_or(*process).id, kSocketLockPatience);
    joined = true;
  });
  if (!worked) note_missed(peer.uid);
  return joined;
}

bool TaskJoiner::catch_up() {
  if (!was_down_ && missed_users_.empty()) return true;
  return attempt([&] {
    const FileLock held = node_.store.lock(Lock::kRuns, kSocketLockPatience);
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
