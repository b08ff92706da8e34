#pragma once

// Which tasks of a job array took far longer than the rest, and whether their nodes are to blame.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "reconciler/model/figures.h"

namespace jobmeter {

// One run of a task. An array may have too many to keep all that is known of them.
struct ArrayTask {
  std::string job_id;
  std::string host;  // Of several, the one known to be slowest, or else the first.
  std::int64_t walltime_s = 0;
  bool succeeded = true;
  std::optional<std::int64_t> mhz;
  bool went_wrong = false;
  std::string state;   // Such as "timeout" or "running".
  std::string ending;  // With the exit status.
  std::string first_host;
  std::int64_t start_time = 0;
  std::optional<std::int64_t> core_s;
  std::optional<std::int64_t> logged_cput_s;
  std::optional<std::int64_t> cput_s;
  Evidence cput_source = Evidence::kUnknown;
};

ArrayTask task_of(const CorrectedRun& corrected);

struct HostOfSlowTasks {
  std::string host;
  std::int64_t slow = 0;
  std::int64_t tasks = 0;  // The slow ones, and those known to have been quick.
};

struct ArrayTimes {
  std::int64_t task_count = 0;
  std::int64_t median_s = 0;  // Of the tasks that succeeded.
  std::int64_t slow_from_s = 0;
  std::optional<std::int64_t> median_mhz;
  std::vector<ArrayTask> slow;         // Slowest first.
  std::vector<HostOfSlowTasks> hosts;  // Those with the most slow tasks first.
};

// Nothing if fewer than 3 tasks succeeded, which is too few to say what is usual.
std::optional<ArrayTimes> compare_tasks(const std::vector<ArrayTask>& tasks);

// A few plain sentences.
std::string explain(const ArrayTimes& times);

}  // namespace jobmeter
