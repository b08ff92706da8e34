#include "mom_hook/runs/repair.h"

#include <fmt/format.h>

#include "mom_hook/runs/capture.h"
#include "mom_hook/runs/pins.h"
#include "mom_hook/system/log.h"

namespace jobmeter::node {
namespace {

// What a run's name and its last sample say of it.
Run rebuilt_run(const Node& node, const NodeRecord& total) {
  Run run{.job_id = total.job_id,
          .user = total.user,
          .uid = uid_of_user(total.user),
          .opened_ms = total.opened_ms,
          .run_count = total.run_count,
          .host = total.host,
          .has_one_node = true,  // So that no route is blamed.
          .hierarchy = choose_hierarchy(node.config.cgroup_parent).mount_point,
          .gaps = {total.gaps.begin(), total.gaps.end()}};
  run.gaps.erase(gap::kStillRunning);
  run.gaps.insert(gap::kStateDamaged);
  return run;
}

void repair(const Node& node, const std::string& key) {
  const auto cgroups = find_cgroups(choose_hierarchy(node.config.cgroup_parent).mount_point,
                                    std::string(kJobCgroupPrefix) + key);
  const std::set<std::string> pinned = find_pinned(key);
  const auto totals = node.store.saved_totals();
  const bool is_open = std::ranges::count(node.store.open_keys(), key) > 0;
  std::optional<Run> run;
  if (is_open && totals.contains(key) && totals.at(key).cpu_usec > 0)
    run = rebuilt_run(node, totals.at(key));

  const FileLock guard = node.store.lock(Lock::kRuns);
  if (std::ranges::count(node.store.damaged_keys(), key) == 0) return;
  log_warning(fmt::format("the state of run {} is damaged: {}", key,
                          run ? "it goes on from its last sample" : "its record may be lost"));
  if (run) {
    for (const auto& cgroup : cgroups) run->counters.push_back({cgroup, CounterKind::kJob});
    for (const auto& cgroup : pinned) run->counters.push_back({cgroup, CounterKind::kScheduler});
    if (!pinned.empty()) run->hierarchy = choose_hierarchy(*pinned.begin()).mount_point;
    run->pinned = pinned;
    node.store.erase_closed(key);
    return node.store.save(*run);
  }
  ClosedRun closed{.key = key, .pinned = pinned};
  for (const auto& cgroup : cgroups) closed.leftovers[cgroup] = 0;
  node.store.save(closed);
  node.store.erase_open(key);
}

}  // namespace

void repair_damaged_runs(const Node& node) {
  for (const std::string& key : node.store.damaged_keys()) attempt([&] { repair(node, key); });
}

}  // namespace jobmeter::node
