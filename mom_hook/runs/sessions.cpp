#include "mom_hook/runs/sessions.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/host_names.h"
#include "mom_hook/runs/capture.h"
#include "mom_hook/system/hosts.h"
#include "mom_hook/system/log.h"

namespace jobmeter::node {
namespace {

namespace fs = std::filesystem;

// Returns whether any of the candidates is still open.
bool list_session(const RunStore& store, const std::vector<Run>& candidates, const Counter& session,
                  pid_t leader) {
  const FileLock guard = store.lock(Lock::kRuns);
  bool listed = false;
  for (const Run& candidate : candidates) {
    std::optional<Run> run = store.find(candidate.key());
    if (!run) continue;
    run->counters.push_back(session);
    run->arriving.insert(leader);
    listed |= attempt([&] { store.save(*run); });
  }
  if (listed) fs::create_directories(session.cgroup);
  return listed;
}

void mark_as_visit(Run& run, const Session& session) {
  for (Counter& counter : run.counters) {
    if (counter.cgroup == session.cgroup && counter.baseline == CpuTime{})
      counter.kind = CounterKind::kVisitingSsh;
  }
}

// What the run had of the session so far stays its own, and the rest is in doubt.
void doubt_session(Run& run, const Session& session, const CpuTime& used) {
  const Counter* listed = run.counter_of(session.cgroup);
  run.gaps.insert(gap::kAmbiguousSsh);
  if (listed != nullptr && listed->kind == CounterKind::kDoubtfulSsh) return;
  if (listed != nullptr && listed->kind == CounterKind::kSsh)
    run.ended_sessions = run.ended_sessions + used;
  std::erase_if(run.counters, [&](const Counter& c) { return c.cgroup == session.cgroup; });
  run.counters.push_back({session.cgroup, CounterKind::kDoubtfulSsh, used});
}

}  // namespace

std::optional<Session> adopt_session(const Node& node, const std::vector<Run>& candidates,
                                     CounterKind kind, const std::vector<ProcessId>& processes,
                                     const std::function<bool()>& has_session_started) {
  std::optional<Session> session;
  const pid_t leader = processes.at(0).pid;
  const bool worked = attempt([&] {
    const Hierarchy& hierarchy = hierarchy_of(candidates.at(0));
    const fs::path current = current_cgroup(hierarchy, leader);
    const auto counts_it = [&](const Run& run) { return run.counter_of(current) != nullptr; };
    if (std::ranges::any_of(candidates, counts_it)) return;
    // The scheduler has adopted it for a job that is not measured.
    if (node.scheduler->tracks_by(current)) return;
    if (is_jobmeter_cgroup(current)) throw std::runtime_error("the session is in another job");

    const fs::path cgroup = parent_for_new_cgroup(node.config, hierarchy, current) /
                            fmt::format("{}{}@{}", kSshCgroupPrefix, leader, now_ms());
    if (!list_session(node.store, candidates, {cgroup, kind}, leader)) return;
    session = {cgroup, candidates[0].user, processes[0], now_ms()};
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
  const FileLock guard = store.lock(Lock::kRuns);
  std::vector<Run> runs = store.runs_of_user(session.user);
  const auto is_named = [&](const Run& run) {
    return std::ranges::any_of(
        job_ids, [&](const std::string& id) { return same_but_for_domain(id, run.job_id); });
  };
  const auto lists_it = [&](const Run& run) { return run.counter_of(session.cgroup) != nullptr; };
  const auto named = std::ranges::find_if(runs, is_named);
  if (job_ids.empty()) return;

  // Otherwise one connection carries the work of several jobs, which cannot be told apart.
  const bool has_one_owner = std::ranges::count_if(runs, is_named) == 1 && lists_it(*named) &&
                             named->counter_of(session.cgroup)->baseline == CpuTime{};
  for (Run& run : runs) {
    const Run before = run;
    if (named == runs.end()) {
      mark_as_visit(run, session);
    } else if (has_one_owner) {
      std::erase_if(run.counters, [&](const Counter& c) { return c.cgroup == session.cgroup; });
      if (is_named(run)) run.counters.push_back({session.cgroup, CounterKind::kSsh});
    } else if (is_named(run) || lists_it(run)) {
      run.gaps.insert(gap::kAmbiguousSsh);
    }
    if (run != before) attempt([&] { store.save(run); });
  }
}

void check_session_source(const Node& node, const Session& session, const std::string& source) {
  std::vector<Run> runs = node.store.runs_of_user(session.user);
  std::erase_if(runs, [&](const Run& run) { return run.counter_of(session.cgroup) == nullptr; });
  const auto may_hold_source = [&](const Run& run) {
    const std::set<std::string> hosts = node.scheduler->hosts_of(run);
    return hosts.empty() || is_one_of(hosts, source).value_or(true);
  };
  if (std::ranges::any_of(runs, may_hold_source)) return;
  for (const Run& run : runs) {
    node.store.update(run.key(), [&](Run& latest) { mark_as_visit(latest, session); });
  }
}

void share_session(const RunStore& store, const Session& session, const CpuTime& used) {
  const FileLock guard = store.lock(Lock::kRuns);
  for (Run& run : store.runs_of_user(session.user)) {
    doubt_session(run, session, used);
    attempt([&] { store.save(run); });
  }
}

}  // namespace jobmeter::node
