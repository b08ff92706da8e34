#include "mom_hook/hardware/program_accounts.h"

#include <algorithm>
#include <utility>

namespace jobmeter::node {
namespace {

using UsecByPath = std::map<std::string, std::int64_t>;

ProgramTimes used_since_last_sample(const ProgramAccounts& last, const BusyProcesses& now) {
  std::map<std::pair<pid_t, std::int64_t>, std::int64_t> usec_then;
  const std::size_t count =
      std::min({last.pids.size(), last.start_ticks.size(), last.cpu_usec.size()});
  for (std::size_t i = 0; i < count; ++i)
    usec_then[{last.pids[i], last.start_ticks[i]}] = last.cpu_usec[i];
  UsecByPath used;
  for (const BusyProcess& process : now.processes) {
    const auto known = usec_then.find({process.pid, process.start_ticks});
    // An older process that the last sample missed may have been booked before that, or have worked
    // outside the run.
    if (known == usec_then.end() && process.start_ticks < last.listed_ticks) continue;
    const std::int64_t usec = process.cpu_usec - (known == usec_then.end() ? 0 : known->second);
    if (usec > 0) used[process.program] += usec;
  }
  return largest_first(used);
}

// Beside the largest it keeps those that are busiest now, which could otherwise never catch up.
void forget_small_programs(UsecByPath& usec_by_path, const ProgramTimes& just_used) {
  constexpr std::size_t kKeptOfEach = 2 * kMostPrograms;
  if (usec_by_path.size() <= 2 * kKeptOfEach) return;
  UsecByPath kept;
  for (const ProgramTimes& programs : {largest_first(usec_by_path), just_used}) {
    for (std::size_t i = 0; i < std::min(programs.size(), kKeptOfEach); ++i)
      kept[programs[i].path] = usec_by_path.at(programs[i].path);
  }
  usec_by_path = std::move(kept);
}

}  // namespace

void book_programs(ProgramAccounts& accounts, const BusyProcesses& now, std::int64_t run_cpu_usec) {
  std::int64_t unbooked_usec = run_cpu_usec;
  for (const auto& [path, usec] : accounts.usec_by_path) unbooked_usec -= usec;
  ProgramTimes used = used_since_last_sample(accounts, now);
  // A process may have worked before it was moved into the run's cgroup.
  scale_programs_down(used, std::max<std::int64_t>(unbooked_usec, 0));
  for (const auto& [path, usec] : used) accounts.usec_by_path[path] += usec;
  forget_small_programs(accounts.usec_by_path, used);

  accounts = {.usec_by_path = std::move(accounts.usec_by_path), .listed_ticks = now.listed_ticks};
  for (const BusyProcess& process : now.processes) {
    accounts.pids.push_back(process.pid);
    accounts.start_ticks.push_back(process.start_ticks);
    accounts.cpu_usec.push_back(process.cpu_usec);
  }
}

ProgramTimes booked_programs(const ProgramAccounts& accounts) {
  return largest_first(accounts.usec_by_path);
}

ProgramTimes programs_for_record(ProgramTimes programs, std::int64_t run_cpu_usec) {
  // A running total's count is read a moment before its processes.
  scale_programs_down(programs, run_cpu_usec);
  // Else a job whose work no sample met would be named after its shell.
  std::erase_if(programs,
                [&](const ProgramTime& program) { return program.cpu_usec <= run_cpu_usec / 100; });
  keep_largest_programs(programs);
  return programs;
}

}  // namespace jobmeter::node
