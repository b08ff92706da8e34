#include "mom_hook/runs/sessions.h"

#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "mom_hook/runs/capture.h"
#include "mom_hook/runs/leftovers.h"
#include "mom_hook/system/log.h"

namespace jobmeter::node {
namespace {

namespace fs = std::filesystem;

// Returns whether any of the candidates is still open.
bool list_session(const RunStore& store, const std::vector<Run>& candidates, const fs::path& cgroup,
                  pid_t leader) {
  const FileLock held = store.lock(Lock::kRuns);
  const auto kind = candidates.size() == 1 ? CounterKind::kSsh : CounterKind::kDoubtfulSsh;
  bool listed = false;
  for (const Run& candidate : candidates) {
    std::optional<Run> run = store.find(candidate.key());
    if (!run) continue;
    run->counters.push_back({cgroup, kind});
    run->arriving.insert(leader);
    listed |= attempt([&] { store.save(*run); });
  }
  if (listed) fs::create_directories(cgroup);
  return listed;
}

std::set<std::string> jobs_named_by(const Scheduler& scheduler, const std::vector<pid_t>& pids) {
  std::set<std::string> job_ids;
  for (const pid_t pid : pids) {
    if (auto job_id = scheduler.job_named_by(pid)) job_ids.insert(std::move(*job_id));
  }
  return job_ids;
}

// Often at first, to catch a short command's job id, and seldom in a long session.
std::chrono::milliseconds pause_at_age(std::chrono::steady_clock::duration age) {
  using std::chrono::milliseconds;
  return std::clamp(duration_cast<milliseconds>(age / 20), milliseconds(20), milliseconds(3000));
}

}  // namespace

std::optional<Session> adopt_session(const Node& node, const std::vector<Run>& candidates,
                                     const std::vector<ProcessId>& processes,
                                     const std::function<bool()>& has_session_started) {
  std::optional<Session> session;
  const pid_t leader = processes.at(0).pid;
  const bool worked = attempt([&] {
    const Hierarchy& hierarchy = hierarchy_of(candidates.at(0));
    const fs::path current = current_cgroup(hierarchy, leader);
    const auto counts_it = [&](const Run& run) { return run.counter_of(current) != nullptr; };
    if (std::ranges::any_of(candidates, counts_it)) return;
    if (is_jobmeter_cgroup(current)) throw std::runtime_error("the session is in another job");

    const fs::path cgroup = parent_for_new_cgroup(node.config, hierarchy, current) /
                            fmt::format("{}{}@{}", kSshCgroupPrefix, leader, now_ms());
    if (!list_session(node.store, candidates, cgroup, leader)) return;
    session = {cgroup, candidates[0].user};
    const auto daemon = node.scheduler->daemon_pid();
    for (const ProcessId& process : processes) {
      if (process.pid != daemon && process.pid != 1) move_process(process, cgroup);
    }
  });
  if (worked && !session) return session;
  const char* late = has_session_started() ? gap::kLateCapture : nullptr;
  const auto note = [&](Run& run) { run.note_arrival(leader, worked ? late : gap::kSshMissed); };
  for (const Run& run : candidates) attempt([&] { node.store.update(run.key(), note); });
  return session;
}

void attribute_session(const RunStore& store, const Session& session,
                       const std::set<std::string>& job_ids) {
  const FileLock held = store.lock(Lock::kRuns);
  std::vector<Run> runs = store.runs_of_user(session.user);
  const auto is_named = [&](const Run& run) { return job_ids.contains(run.job_id); };
  const auto lists_it = [&](const Run& run) { return run.counter_of(session.cgroup) != nullptr; };
  const auto named = std::ranges::find_if(runs, is_named);
  if (named == runs.end()) return;

  // Otherwise one connection carries the work of several jobs, which cannot be told apart.
  const bool has_one_owner = std::ranges::count_if(runs, is_named) == 1 && lists_it(*named);
  for (Run& run : runs) {
    const Run before = run;
    if (has_one_owner) {
      std::erase_if(run.counters, [&](const Counter& c) { return c.cgroup == session.cgroup; });
      if (is_named(run)) run.counters.push_back({session.cgroup, CounterKind::kSsh});
    } else if (is_named(run) || lists_it(run)) {
      run.gaps.insert(gap::kAmbiguousSsh);
    }
    if (run != before) attempt([&] { store.save(run); });
  }
}

void watch_session(const Node& node, const Session& session) {
  constexpr std::size_t kMostJobIds = 1000;  // The user chooses them.
  const auto started = std::chrono::steady_clock::now();
  std::set<std::string> seen;
  for (auto pids = processes_in(session.cgroup); !pids.empty();
       pids = processes_in(session.cgroup)) {
    std::set<std::string> named = jobs_named_by(*node.scheduler, pids);
    std::erase_if(named, [](const std::string& id) { return !is_valid_job_id(id); });
    if (seen.size() < kMostJobIds && !std::ranges::includes(seen, named)) {
      attempt([&] { attribute_session(node.store, session, named); });
      seen.merge(named);
      flush_log();
    }
    std::this_thread::sleep_for(pause_at_age(std::chrono::steady_clock::now() - started));
  }
  const FileLock held = node.store.lock(Lock::kRuns);
  note_leftover_work(node.store, session.user);
  retire_cgroup(node.store, session.user, session.cgroup);
}

}  // namespace jobmeter::node
