#include "mom_hook/schedulers/slurm/daemons.h"

#include <fmt/format.h>

#include "common/run_program.h"
#include "mom_hook/system/words.h"

namespace jobmeter::node {
namespace {

constexpr std::string_view kStepd = "slurmstepd";

bool is_roots(const Process& process) { return real_uid_of(process.id.pid) == 0U; }

}  // namespace

// Its forks have the same name for a moment, so the oldest is the daemon.
std::optional<Process> find_slurmd() {
  std::optional<Process> oldest;
  for (const Process& process : processes_named("slurmd")) {
    if (is_roots(process) && (!oldest || process.id.start_ticks < oldest->id.start_ticks)) {
      oldest = process;
    }
  }
  return oldest;
}

std::optional<std::int64_t> slurmds_release_year() {
  const auto slurmd = find_slurmd();
  if (!slurmd) return std::nullopt;
  const ProgramResult said =
      run_program({fmt::format("/proc/{}/exe", slurmd->id.pid), "-V"}, {.timeout_s = 5});
  const auto words = split_words(said.output);  // "slurm 26.05.3", or "slurm-wlm 22.05.8".
  if (said.status != 0 || words.empty()) return std::nullopt;
  return to_integer(words.back().substr(0, words.back().find('.')));
}

std::optional<std::string> job_in_title(std::string_view title) {
  const std::string_view step = value_after(title, "slurmstepd: [").value_or("");
  const std::string_view job = step.substr(0, step.find('.'));
  return to_integer(job) ? std::optional(std::string(job)) : std::nullopt;
}

std::optional<std::string> job_of_stepd(pid_t pid) {
  const std::vector<std::string> words = command_line_of(pid);
  return words.empty() ? std::nullopt : job_in_title(words[0]);
}

std::set<std::string> jobs_with_steps() {
  std::set<std::string> jobs;
  for (const Process& process : processes_named(kStepd)) {
    const auto job = is_roots(process) ? job_of_stepd(process.id.pid) : std::nullopt;
    if (job) jobs.insert(*job);
  }
  return jobs;
}

// A task keeps slurmstepd's name until it runs its program, and in root's jobs its user too. So
// the topmost of that name is the real one.
std::optional<Process> stepds_child_above(Process process) {
  std::optional<Process> task;
  while (const auto parent = find_process(process.parent)) {
    if (parent->name == kStepd && is_roots(*parent)) task = process;
    process = *parent;
  }
  return task;
}

}  // namespace jobmeter::node
