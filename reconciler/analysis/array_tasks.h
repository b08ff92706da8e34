#pragma once

// Which tasks of a job array took far longer than the rest, and whether their nodes are to blame.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace jobmeter {

struct ArrayTask {
  std::string job_id;
  std::string host;  // Of several, the one known to be slowest, or else the first.
  std::int64_t walltime_s = 0;
  bool succeeded = true;
  std::optional<std::int64_t> mhz;
};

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
