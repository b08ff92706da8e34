#include "mom_hook/runs/capture.h"

#include <fmt/format.h>

#include <algorithm>

#include "mom_hook/runs/pins.h"
#include "mom_hook/system/log.h"

namespace jobmeter::node {
namespace {

namespace fs = std::filesystem;

Counter own_counter(const Node& node, const Run& run, const fs::path& current) {
  const Hierarchy& hierarchy = hierarchy_of(run);
  // A process that is not where the daemon is was put there on purpose: cgroup_parent yields.
  const auto daemon = node.scheduler->daemon_pid();
  const bool placed = daemon && cgroup_of(hierarchy, *daemon).value_or(current) != current;
  const fs::path parent = placed ? current : parent_for_new_cgroup(node.config, hierarchy, current);
  return {parent / (std::string(kJobCgroupPrefix) + run.key()), CounterKind::kJob};
}

std::optional<fs::path> existing_job_cgroup(const Scheduler& scheduler, const Hierarchy& hierarchy,
                                            const Run& run) {
  if (scheduler.places_tasks_after_hooks()) return std::nullopt;
  if (!run.first_process) return scheduler.job_cgroup(hierarchy, run.job_id);
  const auto current = cgroup_of(hierarchy, run.first_process->pid);
  return current ? scheduler.job_cgroup_above(hierarchy, *current, run.job_id) : std::nullopt;
}

Counter counter_for(const Node& node, const Run& run, const fs::path& current) {
  if (const Counter* counter = run.counter_of(current)) return *counter;
  const Hierarchy& hierarchy = hierarchy_of(run);
  const Scheduler& scheduler = *node.scheduler;
  auto theirs = scheduler.places_tasks_after_hooks() ? scheduler.job_cgroup(hierarchy, run.job_id)
                                                     : std::nullopt;
  if (!theirs) theirs = scheduler.job_cgroup_above(hierarchy, current, run.job_id);
  if (theirs) return {*theirs, CounterKind::kScheduler};
  if (is_jobmeter_cgroup(current) || scheduler.tracks_by(current)) {
    throw std::runtime_error(fmt::format("{} is another job's cgroup", current.string()));
  }
  return own_counter(node, run, current);
}

// An interactive job goes on in a child of its first process.
bool leads_the_run(const Run& run, const ProcessId& process) {
  if (!run.first_process) return true;
  const auto found = find_process(process.pid);
  return found && found->parent == run.first_process->pid;
}

}  // namespace

const Hierarchy& hierarchy_of(const Run& run) { return choose_hierarchy(run.hierarchy); }

fs::path current_cgroup(const Hierarchy& hierarchy, pid_t pid) {
  if (auto cgroup = cgroup_of(hierarchy, pid)) return *cgroup;
  throw std::runtime_error(fmt::format("cannot find the cgroup of process {}", pid));
}

std::optional<fs::path> living_cgroup_of(const Hierarchy& hierarchy, const ProcessId& process) {
  const auto cgroup = cgroup_of(hierarchy, process.pid);
  const auto found = find_process(process.pid);
  return found && found->id == process && !found->is_exiting ? cgroup : std::nullopt;
}

bool is_jobmeter_cgroup(const fs::path& cgroup) {
  return std::any_of(cgroup.begin(), cgroup.end(), [](const fs::path& name) {
    return name.native().starts_with(kJobCgroupPrefix) ||
           name.native().starts_with(kSshCgroupPrefix);
  });
}

fs::path parent_for_new_cgroup(const Config& config, const Hierarchy& hierarchy,
                               const fs::path& current) {
  if (!config.cgroup_parent) return current;
  const fs::path parent = fs::weakly_canonical(*config.cgroup_parent);
  return is_within(parent, hierarchy.mount_point) ? parent : current;
}

void choose_first_counter(const Node& node, Run& run) {
  if (!run.counters.empty()) {
    for (Counter& counter : run.counters) {
      counter.baseline = read_cpu_time(counter.cgroup).value_or(CpuTime{});
    }
    run.hierarchy = choose_hierarchy(run.counters[0].cgroup).mount_point;
    run.task_route = TaskRoute::kScheduler;
    return;
  }
  for (const Hierarchy& hierarchy : mounted_hierarchies()) {
    const auto theirs = existing_job_cgroup(*node.scheduler, hierarchy, run);
    if (!theirs) continue;
    run.hierarchy = hierarchy.mount_point;
    run.counters = {{*theirs, CounterKind::kScheduler, read_cpu_time(*theirs).value_or(CpuTime{})}};
    if (theirs == node.scheduler->job_cgroup(hierarchy, run.job_id)) {
      run.task_route = TaskRoute::kScheduler;
    }
    return;
  }
  const Hierarchy& hierarchy = choose_hierarchy(node.config.cgroup_parent);
  run.hierarchy = hierarchy.mount_point;
  // Where the job has no process yet, the hook stands in for it: both descend from the daemon.
  const pid_t like_the_job = run.first_process ? run.first_process->pid : getpid();
  run.counters = {own_counter(node, run, current_cgroup(hierarchy, like_the_job))};
}

void capture(const Node& node, const Run& run, const ProcessId& process, Patience patience) {
  if (node.scheduler->daemon_pid().value_or(process.pid) == process.pid) {
    throw std::runtime_error("the process may be the scheduler itself");
  }
  const fs::path current = current_cgroup(hierarchy_of(run), process.pid);
  const Counter counter = counter_for(node, run, current);
  const bool is_inside = is_within(current, counter.cgroup);
  const bool must_move = counter.kind == CounterKind::kJob && !is_inside;

  if (run.counter_of(counter.cgroup) == nullptr || !fs::exists(counter.cgroup)) {
    const bool must_pin = counter.kind == CounterKind::kScheduler && node.scheduler->needs_pins();
    const auto list_counter = [&](Run& latest) {
      if (latest.counter_of(counter.cgroup) == nullptr) {
        latest.counters.push_back(counter);
      } else if (!fs::exists(counter.cgroup)) {
        latest.gaps.insert(gap::kCgroupLost);
      }
      if (must_move) fs::create_directories(counter.cgroup);
      if (must_pin && attempt([&] { pin(counter.cgroup, run.key()); })) {
        latest.pinned.insert(counter.cgroup);
      }
    };
    node.store.update(run.key(), list_counter, patience);
  }
  // The kernel may take 30 ms over a move, so it happens outside the lock.
  if (must_move) move_process(process, counter.cgroup);

  // Samples check that the first process stays inside, so it is named only once it is there.
  if ((must_move || is_inside) && leads_the_run(run, process)) {
    const auto name_it = [&](Run& latest) { latest.first_process = process; };
    attempt([&] { node.store.update(run.key(), name_it, patience); });
  }
}

}  // namespace jobmeter::node
