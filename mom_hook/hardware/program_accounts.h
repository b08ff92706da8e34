#pragma once

// Books a run's CPU time to its programs, from one sample to the next. No I/O.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "mom_hook/hardware/busy_processes.h"
#include "schema/programs.h"

namespace jobmeter::node {

struct ProgramAccounts {
  std::map<std::string, std::int64_t> usec_by_path;
  // The last sample's processes. Lists that go side by side keep the state's file small.
  std::optional<std::int64_t> listed_ticks;
  std::vector<pid_t> pids;
  std::vector<std::int64_t> start_ticks;
  std::vector<std::int64_t> cpu_usec;
};

// Each process's CPU time since the last sample goes to the program that it runs now. What a
// process used after the last sample that saw it goes to no program.
void book_programs(ProgramAccounts& accounts, const BusyProcesses& now, std::int64_t run_cpu_usec);

// For a record whose count is `run_cpu_usec`: the largest, without those under a hundredth of it.
ProgramTimes programs_for_record(ProgramTimes programs, std::int64_t run_cpu_usec);

ProgramTimes booked_programs(const ProgramAccounts& accounts);

}  // namespace jobmeter::node
