#pragma once

// slurmd, and the slurmstepd that it starts for each step of a job. Only root's processes count,
// since any user can give a process those names.

#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "mom_hook/system/processes.h"

namespace jobmeter::node {

std::optional<Process> find_slurmd();

// 26 for Slurm 26.05. It runs the running slurmd's program to ask.
std::optional<std::int64_t> slurmds_release_year();

// "7" of a slurmstepd's title, such as "slurmstepd: [7.batch]".
std::optional<std::string> job_in_title(std::string_view title);
std::optional<std::string> job_of_stepd(pid_t pid);

// The jobs that have a step on this node now.
std::set<std::string> jobs_with_steps();

// `process` or its ancestor that a slurmstepd forked.
std::optional<Process> stepds_child_above(Process process);

}  // namespace jobmeter::node
