#pragma once

// The selftest's jobs: their scripts, and what they say about themselves.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace jobmeter::selftest {

// What a job script says differently under each scheduler.
struct ScriptWords {
  std::string
      set_nodefile;      // Bash that sets `nodefile` to a file with a host's name for each task.
  std::string launcher;  // The scheduler's program that starts a command once for each task.
  std::string launcher_options;
};

// One way for a job to start its work.
struct Scenario {
  std::string name;
  std::string program;  // Needed on the first node, or else the scenario is skipped.
  std::string body;     // Bash.
};

// Plain, daemonised, orphans, ssh, the scheduler's launcher, and one for each MPI launcher, named
// after it.
std::vector<Scenario> all_scenarios(const ScriptWords& words,
                                    const std::vector<std::string>& mpi_launchers);

// A script for bash that needs no file of ours, and no folder shared between the nodes.
std::string job_script(const ScriptWords& words, const Scenario& scenario, int burn_s);

struct JobReport {
  bool was_delivered = true;
  bool skipped = false;
  std::string wrong_environment;        // Each variable that is not what a job should have.
  std::optional<std::int64_t> true_ms;  // Known only if every burner reported.
  std::string other_output;
};

JobReport parse_job_output(const std::optional<std::string>& output);

}  // namespace jobmeter::selftest
