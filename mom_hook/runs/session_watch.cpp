#include "mom_hook/runs/session_watch.h"

#include <algorithm>
#include <thread>

#include "mom_hook/runs/capture.h"
#include "mom_hook/runs/leftovers.h"
#include "mom_hook/system/log.h"

namespace jobmeter::node {
namespace {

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

// With ControlMaster one connection runs many commands, and PAM hears only of the first. Each is a
// child of the user's sshd, which is the child of the session's leader.
class CommandCounter {
 public:
  explicit CommandCounter(pid_t leader) : leader_(leader) {}

  // Returns whether a command has begun since the last call.
  bool look(const std::vector<pid_t>& pids) {
    std::vector<Process> processes;
    for (const pid_t pid : pids) {
      if (auto process = find_process(pid)) processes.push_back(std::move(*process));
    }
    const auto sshd = std::ranges::find_if(processes, [&](const Process& process) {
      return sshd_ ? process.id == *sshd_
                   : process.parent == leader_ && process.name.starts_with("sshd");
    });
    if (sshd == processes.end()) return false;
    sshd_ = sshd->id;  // The leader forks again when it closes the session.

    const int before = count_;
    for (const Process& process : processes) {
      if (process.parent == sshd->id.pid && unreaped_.insert(process.id.pid).second) ++count_;
    }
    if (sshd->reaped_faults != reaped_faults_) {
      reaped_faults_ = sshd->reaped_faults;
      // If none of those that were seen has ended, one came and went between two looks.
      const auto has_gone = [](pid_t pid) { return !find_process(pid); };
      if (std::erase_if(unreaped_, has_gone) == 0) ++count_;
    }
    return count_ > before;
  }

  int count() const { return count_; }

 private:
  pid_t leader_;
  std::optional<ProcessId> sshd_;
  std::set<pid_t> unreaped_;
  std::int64_t reaped_faults_ = 0;
  int count_ = 0;
};

bool may_serve_another_run(const RunStore& store, const Session& session, int commands) {
  const std::vector<Run> runs = store.runs_of_user(session.user);
  const auto is_later = [&](const Run& run) { return run.opened_ms > session.began_ms; };
  return runs.size() > 1 && (commands > 1 || std::ranges::any_of(runs, is_later));
}

// Under cgroup v1, systemd pulls a unit's processes back into the unit's own cgroup.
void note_if_pulled_out(const RunStore& store, const Session& session) {
  const auto cgroup = living_cgroup_of(choose_hierarchy(session.cgroup), session.leader);
  if (!cgroup || is_within(*cgroup, session.cgroup)) return;
  const FileLock guard = store.lock(Lock::kRuns);
  for (const Run& run : store.runs_of_user(session.user)) {
    if (run.counter_of(session.cgroup) != nullptr) store.add_gap(run, gap::kLeftCgroup);
  }
}

}  // namespace

void watch_session(const Node& node, const Session& session) {
  constexpr std::size_t kMostJobIds = 1000;  // The user chooses them.
  const auto started = std::chrono::steady_clock::now();
  std::set<std::string> seen;
  CommandCounter commands(session.leader.pid);
  CpuTime used_by_last_look;
  for (auto pids = processes_in(session.cgroup); !pids.empty();
       pids = processes_in(session.cgroup)) {
    const CpuTime used = read_cpu_time(session.cgroup).value_or(used_by_last_look);
    if (commands.look(pids) && may_serve_another_run(node.store, session, commands.count())) {
      attempt([&] { share_session(node.store, session, used_by_last_look); });
    }
    used_by_last_look = used;
    std::set<std::string> named = jobs_named_by(*node.scheduler, pids);
    std::erase_if(named, [](const std::string& id) { return !is_valid_job_id(id); });
    if (seen.size() < kMostJobIds && !std::ranges::includes(seen, named)) {
      attempt([&] { attribute_session(node.store, session, named); });
      seen.merge(named);
    }
    note_if_pulled_out(node.store, session);
    flush_log();
    std::this_thread::sleep_for(pause_at_age(std::chrono::steady_clock::now() - started));
  }
  note_if_pulled_out(node.store, session);
  const FileLock guard = node.store.lock(Lock::kRuns);
  note_leftover_work(node.store, session.user);
  retire_cgroup(node.store, session.user, session.cgroup);
}

}  // namespace jobmeter::node
