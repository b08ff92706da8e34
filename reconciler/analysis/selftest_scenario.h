#pragma once

// The selftest's jobs: their scripts, and what they say about themselves.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace jobmeter::selftest {

// One way for a job to start its work.
struct Scenario {
  std::string name;
  std::string program;  // What it needs on the first node. Without that it is skipped.
  std::string body;     // Bash.
};

// Plain, daemonised, orphans, ssh, pbsdsh, and one for each MPI launcher, named after it.
std::vector<Scenario> all_scenarios(const std::vector<std::string>& mpi_launchers);

// A script for bash that needs no file of ours, and no folder shared between the nodes.
std::string job_script(const Scenario& scenario, int burn_s);

struct JobReport {
  bool skipped = false;
  std::optional<std::int64_t> true_ms;  // Known only if every burner reported.
  std::string other_output;
};

JobReport parse_job_output(std::string_view output);

}  // namespace jobmeter::selftest
