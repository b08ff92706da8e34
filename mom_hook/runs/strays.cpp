#include "mom_hook/runs/strays.h"

#include <algorithm>
#include <unordered_set>

#include "mom_hook/runs/capture.h"

namespace jobmeter::node {
namespace {

// Such as one that began before jobmeter was installed.
bool works_for_unmeasured_job(const Node& node, const LiveJobs& is_live, pid_t pid) {
  const auto job_id = node.scheduler->job_named_by(pid);
  return job_id && is_valid_job_id(*job_id) && is_live(*job_id).value_or(false) &&
         !node.store.run_of_job(*job_id);
}

}  // namespace

std::vector<Stray> find_strays(const Node& node, const Run& run) {
  if (run.uid.value_or(0) == 0) return {};
  std::vector<std::pair<Process, std::filesystem::path>> outside;
  // A cgroup lists a process far sooner than the process names its cgroup: with 20,000 of them, a
  // sample takes 0.2 s in place of 0.76 s.
  std::unordered_set<pid_t> inside;
  for (const Counter& counter : run.counters) {
    for (const pid_t pid : processes_in(counter.cgroup)) inside.insert(pid);
  }
  for (const pid_t pid : pids_of_user(*run.uid)) {
    if (inside.contains(pid)) continue;
    const auto cgroup = cgroup_of(hierarchy_of(run), pid);
    if (!cgroup || is_jobmeter_cgroup(*cgroup) || run.counter_of(*cgroup) != nullptr) continue;
    // Under v1, a process that is exiting shows the root cgroup.
    const auto process = find_process(pid);
    if (process && !process->is_exiting) outside.emplace_back(*process, *cgroup);
  }
  if (outside.empty()) return {};

  const std::vector<Run> runs = node.store.runs_of_user(run.user);
  const LiveJobs is_live = node.scheduler->live_jobs();
  std::vector<Stray> strays;
  for (const auto& one : outside) {
    const Process& process = one.first;
    const auto counts_it = [&](const Run& other) {
      return other.counter_of(one.second) != nullptr;
    };
    if (std::ranges::any_of(runs, counts_it) ||
        works_for_unmeasured_job(node, is_live, process.id.pid)) {
      continue;
    }
    strays.push_back(
        {process.id, process.parent, process.cpu_usec, process.name.starts_with("sshd")});
  }
  return strays;
}

void note_strays(Run& run, const std::vector<Stray>& now) {
  const auto before = std::exchange(run.strays, now);
  if (!before) return;
  std::set<pid_t> living;
  std::int64_t used_usec = 0;
  for (const Stray& stray : now) {
    living.insert(stray.id.pid);
    used_usec += stray.cpu_usec;
  }
  for (const Stray& stray : *before) {
    const bool lives = std::ranges::count(now, stray.id, &Stray::id) > 0;
    // What has ended is now in the figure of the parent that waited for it.
    if (lives || living.contains(stray.parent)) used_usec -= stray.cpu_usec;
    // It took with it the count of every command that it ran since the last look.
    if (!lives && stray.is_ssh_connection) run.gaps.insert(gap::kWorkOutsideJob);
  }
  if (used_usec > 0) run.outside_usec = run.outside_usec.value_or(0) + used_usec;
}

}  // namespace jobmeter::node
