#pragma once

// One run of a job: from one start to the E or R record, or the epilogues, that ended it.

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "reconciler/model/names.h"

namespace jobmeter {

// Raise it when the same files would give other facts. Files that are still there are then read
// again.
inline constexpr int kReaderVersion = 4;

// These numbers are part of a run's digest.
enum class EndedBy : std::uint8_t { kNode, kRerun, kEnd, kDeletion };

inline constexpr std::array kEndedByNames = {"node", "R", "E", "D"};
template <>
inline constexpr Names kNames<EndedBy> = kEndedByNames;

// How a run ended. Where two exports disagree, the outcome that is later in this list says more.
enum class Outcome : std::uint8_t {
  kCompleted,
  kFailed,
  kCancelled,
  kRequeued,
  kTimeout,
  kOutOfMemory,
  kPreempted,
  kLaunchFailed,
  kNodeFailure,
};

inline constexpr std::array kOutcomeNames = {"completed", "failed",        "cancelled",
                                             "requeued",  "timeout",       "out_of_memory",
                                             "preempted", "launch_failed", "node_failure"};
template <>
inline constexpr Names kNames<Outcome> = kOutcomeNames;

// Its user or the scheduler may have had good reason to cancel or requeue it.
inline bool went_wrong(Outcome outcome) {
  return outcome != Outcome::kCompleted && outcome != Outcome::kCancelled &&
         outcome != Outcome::kRequeued;
}
inline constexpr const char* kWentWrong = "went_wrong";  // Stands for those outcomes in a filter.
std::vector<std::string_view> outcome_choices();
std::vector<std::string> outcomes_meant_by(const std::vector<std::string>& names);

// What is wrong with the logged cput.
enum class Diagnosis : std::uint8_t {
  kOk,
  kMissing,
  kImpossible,
  kIdle,
  kLauncherOnly,
  kZero,
  kNearZero,
  kFirstNodeOnly,
};

inline constexpr std::array kDiagnosisNames = {
    "ok", "missing", "impossible", "idle", "launcher_only", "zero", "near_zero", "first_node_only"};
template <>
inline constexpr Names kNames<Diagnosis> = kDiagnosisNames;

// These bits are stored. The view `runs` gives them names.
enum RunFlag : std::uint32_t {
  kSuspect = 1,
  kConflict = 2,
  kWalltimeDerived = 4,
  kStartDerived = 8,
  kEndDerived = 16,
  kNodesReleased = 32,
  kLoggedHigher = 64,
  kStrayRecord = 128,
  kWalltimeAboveElapsed = 256,
  kOtherWork = 512,
  kUnsettled = 1024,  // It may be part of a longer run, or another run over again.
};

inline constexpr std::array kRunFlagNames = {
    "suspect",        "conflict",      "walltime_derived", "start_derived",          "end_derived",
    "nodes_released", "logged_higher", "stray_record",     "walltime_above_elapsed", "other_work",
    "unsettled"};

// The flags that follow from a run's other fields. Its other flags are facts, set by the reader.
inline constexpr std::uint32_t kUsageFlags =
    kWalltimeDerived | kNodesReleased | kWalltimeAboveElapsed;

// How a run's record reached jobmeter. These numbers are stored.
enum class Provenance : std::uint8_t {
  kFile,
  kFileInLocalTime,  // Its times are right only if the file was read in the right zone.
  kAsked,            // The scheduler's own database gave it to jobmeter.
};

struct Location {
  std::int64_t source_id = 0;
  std::int64_t line = 0;
  bool operator==(const Location&) const = default;
};

// No clock that is right shows a later time: the start of the year 2100.
inline constexpr std::int64_t kLatestTime = 4'102'444'800;

// Time in which a job that has not ended was suspended. It counts towards no limit and no charge.
struct Suspension {
  std::int64_t past_s = 0;
  std::optional<std::int64_t> after_running_s;  // Set while it is suspended.

  std::int64_t running_s_at(std::int64_t now, std::int64_t start_time) const {
    return after_running_s.value_or(std::max<std::int64_t>(now - start_time - past_s, 0));
  }
  bool operator==(const Suspension&) const = default;
};

// Digests of a run's user, and of the stem of its job's name. Estimates tell like runs by them.
struct NameMarks {
  std::uint32_t user = 0;
  std::uint32_t stem = 0;

  bool operator==(const NameMarks&) const = default;
};

// An empty string is a field that the log does not have.
struct Run {
  std::string job_id;
  std::optional<std::int64_t> run_count;
  std::string user;
  std::string group;
  std::string account;
  std::string project;
  std::string queue;
  std::string job_name;
  std::optional<std::int64_t> submit_time;
  std::optional<std::int64_t> eligible_time;
  std::int64_t start_time = 0;
  std::int64_t end_time = 0;
  EndedBy ended_by = EndedBy::kEnd;
  std::optional<std::int64_t> exit_status;
  bool launch_failed = false;  // The scheduler gave up before the job was under way.
  std::string hosts;           // As format_hosts() writes them.
  std::optional<std::int64_t> node_count;
  std::optional<std::int64_t> core_count;
  std::optional<std::int64_t> gpu_count;
  std::optional<std::int64_t> memory_bytes;  // Given on all nodes; 0 if it asked for none.
  bool exclusive = false;
  std::optional<std::int64_t> whole_node_cores;  // Of an exclusive run's nodes, if the log says.
  std::optional<std::int64_t> rank_count;        // MPI ranks, if it asked for a number of them.
  std::optional<std::int64_t> thread_count;      // Of all those ranks.
  std::optional<std::int64_t> requested_walltime_s;
  std::optional<std::int64_t> logged_walltime_s;
  std::optional<std::int64_t> logged_cput_s;
  std::optional<std::int64_t> logged_memory_bytes;
  std::optional<double> logged_energy_j;
  // Each a JSON object of the resources' names and their values, as text.
  std::string requested;
  std::string used;
  std::string job_id_raw;  // What its nodes call it, where that is not job_id.
  std::string qos;
  std::string reservation;  // Its name in Slurm, and its id without the server in PBS.
  std::string gpu_type;     // Several have commas between them.
  std::optional<Outcome> outcome;
  bool finished = false;  // It ended in a way that is billed without --bill-unfinished.
  // The steps that the scheduler's own launcher started, beside the script. Nothing if the record
  // shows no step at all, not even the script's.
  std::optional<std::int64_t> launched_steps;
  Provenance provenance = Provenance::kFile;

  Suspension suspension;                  // Only while it has not ended.
  std::optional<NameMarks> erased_marks;  // Those of its names before they were erased.

  // These are derived from the facts above, by derive_usage().
  std::int64_t walltime_s = 0;
  std::optional<std::int64_t> core_s;
  std::optional<std::int64_t> gpu_s;
  // Only after a node release, when they are not simply the walltime times what the run was given.
  std::optional<std::int64_t> node_s;
  std::optional<std::int64_t> memory_kib_s;
  Diagnosis diagnosis = Diagnosis::kOk;
  std::uint32_t flags = 0;

  // The digest of the one whole record that gave the run. A run without a digest was pieced
  // together from events or node records, and is made anew whenever those change.
  std::optional<std::int64_t> digest;
  int reader = kReaderVersion;
  Location location;

  bool operator==(const Run&) const = default;
};

// "24.tn1/1798220280/1/default": job id, start, run count (0 if not logged) and cluster.
std::string run_key(const Run& run, std::string_view cluster);

// Identifies a run within one cluster, and sorts a job's runs in order.
using RunIdentity = std::tuple<std::string, std::int64_t, std::optional<std::int64_t>>;
inline RunIdentity identity_of(const Run& run) {
  return {run.job_id, run.start_time, run.run_count};
}

// "35[1]" of "35[1].tn1".
std::string_view job_number(std::string_view job_id);

// "35" of a task such as "35[1].tn1", "35-1" or "35_1", of a heterogeneous job's part "35+1", and
// of "35.tn1".
std::string_view submission_number(std::string_view job_id);
bool is_task(std::string_view job_id);

// For a run that is given an end although the log has none.
void end_suspension(Run& run);

// The job id in the run's node records. Events and pending marks go by this id's job_number().
inline const std::string& id_on_nodes(const Run& run) {
  return run.job_id_raw.empty() ? run.job_id : run.job_id_raw;
}

// A digest of the logged values, not of their text, so that a wrapped copy is the same version. It
// is stored, so a field that is added must leave the digest of a run without it as it was.
std::int64_t content_digest(const Run& run);

// The logged cput, unless it is missing or impossible.
std::optional<std::int64_t> valid_logged_cput_s(const Run& run);

// The cores on the first node.
std::optional<std::int64_t> first_node_cores(const Run& run);

}  // namespace jobmeter
