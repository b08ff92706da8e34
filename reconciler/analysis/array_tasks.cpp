#include "reconciler/analysis/array_tasks.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "parsers/values.h"
#include "reconciler/analysis/run_summary.h"
#include "reconciler/model/hosts.h"
#include "reconciler/model/wording.h"

namespace jobmeter {
namespace {

constexpr std::size_t kFewestTasks = 3;
constexpr std::int64_t kLeastDelayS = 60;

// The lower one, so that it stays a quick task's while no more than half are slow.
std::int64_t median_of_tasks(std::vector<std::int64_t> values) {
  const auto middle = values.begin() + (std::ssize(values) - 1) / 2;
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

}  // namespace

// The tasks of an array are compared by their slowest node.
ArrayTask task_of(const CorrectedRun& corrected) {
  const Run& run = corrected.run;
  const std::string first_host = run.hosts.substr(0, run.hosts.find('*'));
  const std::string ending = describe_ending(corrected);
  ArrayTask task{.job_id = run.job_id,
                 .host = first_host,
                 .walltime_s = run.walltime_s,
                 .succeeded = run.outcome == Outcome::kCompleted,
                 .went_wrong = run.outcome && went_wrong(*run.outcome),
                 .state = run.outcome ? in_words(name_of(*run.outcome)) : ending,
                 .ending = ending,
                 .first_host = first_host,
                 .start_time = run.start_time,
                 .core_s = run.core_s,
                 .logged_cput_s = run.logged_cput_s,
                 .cput_s = corrected.cput_s,
                 .cput_source = corrected.cput_source};
  const HostList hosts(run.hosts);
  for (const NodeRecord& record : corrected.records) {
    const auto mhz = record.hardware.cpu_mhz;
    if (!mhz || (task.mhz && task.mhz <= mhz)) continue;
    task.mhz = mhz;
    if (const auto place = hosts.find(record.host)) task.host = hosts.all()[*place].host;
  }
  return task;
}

std::optional<ArrayTimes> compare_tasks(const std::vector<ArrayTask>& tasks) {
  std::vector<std::int64_t> walltimes;
  for (const ArrayTask& task : tasks) {
    if (task.succeeded) walltimes.push_back(task.walltime_s);
  }
  if (walltimes.size() < kFewestTasks) return std::nullopt;
  ArrayTimes times{.task_count = std::ssize(tasks), .median_s = median_of_tasks(walltimes)};
  times.slow_from_s = times.median_s + std::max(times.median_s / 2, kLeastDelayS);

  // A task that was killed late was slow too. One that failed early says nothing of its node.
  std::map<std::string, HostOfSlowTasks> hosts;
  std::vector<std::int64_t> usual_mhz;
  for (const ArrayTask& task : tasks) {
    const bool is_slow = task.walltime_s >= times.slow_from_s;
    if (!is_slow && !task.succeeded) continue;
    HostOfSlowTasks& host = hosts.try_emplace(task.host, HostOfSlowTasks{task.host}).first->second;
    ++host.tasks;
    if (is_slow) {
      ++host.slow;
      times.slow.push_back(task);
    } else if (task.mhz) {
      usual_mhz.push_back(*task.mhz);
    }
  }
  if (!usual_mhz.empty()) times.median_mhz = median_of_tasks(usual_mhz);
  for (const auto& [name, host] : hosts) {
    if (host.slow > 0 && !name.empty()) times.hosts.push_back(host);
  }
  std::sort(times.slow.begin(), times.slow.end(), [](const auto& one, const auto& other) {
    return std::tie(other.walltime_s, one.job_id) < std::tie(one.walltime_s, other.job_id);
  });
  std::stable_sort(times.hosts.begin(), times.hosts.end(),
                   [](const auto& one, const auto& other) { return one.slow > other.slow; });
  return times;
}

std::string explain(const ArrayTimes& times) {
  const std::string usual = "the usual " + format_duration(times.median_s);
  if (times.slow.empty()) return fmt::format("No task took much longer than {}.", usual);
  std::string text = fmt::format("{} of {} tasks took at least half again as long as {}.",
                                 times.slow.size(), times.task_count, usual);
  std::vector<std::string> always_slow;
  std::int64_t slow_there = 0;
  for (const HostOfSlowTasks& host : times.hosts) {
    if (host.slow < host.tasks) continue;
    always_slow.push_back(host.host);
    slow_there += host.slow;
  }
  std::sort(always_slow.begin(), always_slow.end());
  // With one task on each node, the times alone cannot tell a slow node from a hard task.
  if (slow_there > std::ssize(always_slow) && 2 * slow_there >= std::ssize(times.slow)) {
    text += fmt::format(" {} of them ran on {}, where no task was quick: suspect the hardware.",
                        slow_there, first_few(always_slow));
  } else if (always_slow.empty() && !times.hosts.empty()) {
    text += " Their nodes ran other tasks quickly, so they may simply have had more to do.";
  }
  const auto ran_slowly = [&](const ArrayTask& task) {
    return task.mhz && times.median_mhz && *task.mhz < *times.median_mhz / 4 * 3;
  };
  if (const auto count = std::count_if(times.slow.begin(), times.slow.end(), ran_slowly)) {
    text += fmt::format(" {} ran far below the other tasks' {} MHz; tell your administrator.",
                        count, *times.median_mhz);
  }
  return text;
}

}  // namespace jobmeter
