#pragma once

// What a node remembers of a run between the short-lived processes that work on it.

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "mom_hook/cgroups/cgroup.h"
#include "mom_hook/system/processes.h"
#include "schema/node_record.h"

namespace jobmeter::node {

// Why a count may be wrong. docs/node.md explains each.
namespace gap {
inline constexpr const char* kAmbiguousSsh = "ambiguous_ssh";
inline constexpr const char* kCgroupLost = "cgroup_lost";
inline constexpr const char* kCheckpointed = "checkpointed";
inline constexpr const char* kJobNotCaptured = "job_not_captured";
inline constexpr const char* kLateCapture = "late_capture";
inline constexpr const char* kLeftCgroup = "left_cgroup";
inline constexpr const char* kNoEpilogue = "no_epilogue";
inline constexpr const char* kNoSshRoute = "no_ssh_route";
inline constexpr const char* kNoTaskRoute = "no_task_route";
inline constexpr const char* kReboot = "reboot";
inline constexpr const char* kServiceDown = "service_down";
inline constexpr const char* kSshFromOtherJob = "ssh_from_other_job";
inline constexpr const char* kSshMissed = "ssh_missed";
inline constexpr const char* kSshToOtherHost = "ssh_to_other_host";
inline constexpr const char* kStateDamaged = "state_damaged";
inline constexpr const char* kStateUnwritable = "state_unwritable";
inline constexpr const char* kStillRunning = kStillRunningGap;
inline constexpr const char* kTaskMissed = "task_missed";
inline constexpr const char* kWorkInFinishedJob = "work_in_finished_job";
inline constexpr const char* kWorkOutsideJob = "work_outside_job";
}  // namespace gap

enum class CounterKind {
  kJob,          // Made by jobmeter for the job's own processes.
  kScheduler,    // The scheduler's cgroup for the job, which is only read.
  kSsh,          // An ssh session that belongs to the run.
  kDoubtfulSsh,  // An ssh session that may be any of several runs'. Each lists it.
  kVisitingSsh,  // The user's ssh session, but from another host or for another job.
};

// A cgroup whose CPU time counts. A run's counters are never nested.
struct Counter {
  std::filesystem::path cgroup;
  CounterKind kind = CounterKind::kJob;
  CpuTime baseline;  // The cgroup's CPU time when the run began to count it.

  bool is_ssh() const { return kind != CounterKind::kJob && kind != CounterKind::kScheduler; }
  bool is_counted() const { return !is_ssh() || kind == CounterKind::kSsh; }
  bool operator==(const Counter&) const = default;
};

// A process of a run's user that is in no job's cgroup.
struct Stray {
  ProcessId id;
  pid_t parent = 0;
  std::int64_t cpu_usec = 0;
  bool is_ssh_connection = false;

  bool operator==(const Stray&) const = default;
};

enum class TaskRoute { kNone, kService, kScheduler };

struct Run {
  std::string job_id;
  std::string user;
  std::optional<uid_t> uid;
  std::int64_t opened_ms = 0;
  std::optional<std::int64_t> run_count;

  // What a scheduler tells only to the hook that opens the run.
  std::optional<std::string> host;       // The scheduler's name for this node.
  std::optional<std::string> host_list;  // The job's nodes, such as "n[1-4]".
  std::set<std::string> gpus;

  bool by_event_hook = false;  // Opened by a hook that sees each launch, not by a prologue.
  bool on_first_node = false;
  bool has_one_node = false;
  bool has_ssh_route = false;
  TaskRoute task_route = TaskRoute::kNone;

  std::filesystem::path hierarchy;  // Its mount point.
  std::optional<ProcessId> first_process;
  std::vector<Counter> counters;
  std::set<std::string> pinned;          // Cgroups of the scheduler's; see pins.h.
  std::optional<std::string> task_cpus;  // What tasks were bound to when they asked the service.
  CpuTime ended_sessions;
  std::optional<std::int64_t> ended_doubtful_usec;
  std::set<std::string> gaps;
  // Processes that a hook is moving into the run's cgroup. A pid that stays here gives the gap
  // late_capture: its hook was killed, so the move may have come after the process began to work.
  std::set<pid_t> arriving;

  // From the last call of find_strays(), if there was one.
  std::optional<std::vector<Stray>> strays;
  std::optional<std::int64_t> outside_usec;  // Of strays, and of visiting sessions that have ended.

  bool was_seen_live = false;  // Among the scheduler's live jobs.
  std::optional<std::int64_t> forgotten_since_ms;

  // Unique on this node, and safe as the name of a file or a cgroup.
  std::string key() const;

  // The counter at or above `cgroup`, if there is one.
  const Counter* counter_of(const std::filesystem::path& cgroup) const;

  // Takes `pid` off `arriving`. `gap` is null if the process was captured in time.
  void note_arrival(pid_t pid, const char* gap);

  bool operator==(const Run&) const = default;
};

// A run that has ended, kept until its record is on disk and its processes have gone.
struct ClosedRun {
  std::string key;
  std::string user;
  std::optional<std::string> unwritten_record;
  ProcessId closer;                               // The process that is to write the record.
  std::map<std::string, std::int64_t> leftovers;  // By cgroup, its CPU usec when last read.
  std::set<std::string> pinned;

  bool operator==(const ClosedRun&) const = default;
};

bool is_valid_job_id(std::string_view job_id);

// The start of the key of each of the job's runs. Two very long ids may have the same prefix.
std::string key_prefix(std::string_view job_id);
std::string run_key(std::string_view job_id, std::int64_t opened_ms);

std::string serialize(const Run& run);
std::string serialize(const ClosedRun& run);

bool is_of_later_format(std::string_view text);

// Nothing if the text is damaged or from a later format.
std::optional<Run> parse_run(std::string_view text);
std::optional<ClosedRun> parse_closed_run(std::string_view text);

}  // namespace jobmeter::node
