#include "mom_hook/runs/leftovers.h"

#include "mom_hook/protocol/protocol.h"
#include "mom_hook/system/log.h"

namespace jobmeter::node {
namespace {

// More than a connection takes to close or an idle daemon to wake, and within our own tolerance.
constexpr std::int64_t kLeftoverWorkUsec = 100'000;

void add_ended_session(Run& run, const Counter& session) {
  const std::optional<CpuTime> reading = read_cpu_time(session.cgroup);
  if (!reading) run.gaps.insert(gap::kCgroupLost);
  const CpuTime used = reading.value_or(CpuTime{}) - session.baseline;
  if (session.kind == CounterKind::kSsh) {
    run.ended_sessions = run.ended_sessions + used;
  } else {
    auto& sum =
        session.kind == CounterKind::kDoubtfulSsh ? run.ended_doubtful_usec : run.outside_usec;
    sum = sum.value_or(0) + used.total_usec;
  }
  std::erase(run.counters, Counter(session));
}

}  // namespace

void note_leftover_work(const RunStore& store, const std::string& user) {
  for (ClosedRun& closed : store.closed_runs()) {
    if (closed.user != user) continue;
    const ClosedRun before = closed;
    for (auto& [cgroup, last_usec] : closed.leftovers) {
      const std::int64_t usec = read_cpu_time(cgroup).value_or(CpuTime{}).total_usec;
      const bool worked = usec - last_usec > kLeftoverWorkUsec;
      last_usec = usec;
      if (!worked) continue;
      for (const Run& run : store.runs_of_user(user)) {
        if (run.counter_of(cgroup) == nullptr) store.add_gap(run, gap::kWorkInFinishedJob);
      }
    }
    if (closed != before) attempt([&] { store.save(closed); });
  }
}

bool retire_cgroup(const RunStore& store, const std::string& user,
                   const std::filesystem::path& cgroup) {
  if (cgroup.filename().native().starts_with(kSshCgroupPrefix)) {
    if (!processes_in(cgroup).empty()) return false;
    for (Run& run : store.runs_of_user(user)) {
      const Counter* session = run.counter_of(cgroup);
      if (session == nullptr) continue;
      add_ended_session(run, *session);
      store.save(run);
    }
  }
  return remove_cgroup(cgroup);
}

}  // namespace jobmeter::node
