#include "reconciler/analysis/selftest_scenario.h"

#include <fmt/format.h>

#include <cmath>
#include <filesystem>
#include <sstream>

#include "common/run_program.h"

namespace jobmeter::selftest {
namespace {

// A burner spins for $1 hundredths of a CPU second. It then prints what getrusage says it took,
// a witness that is independent of both the scheduler and the cgroups.
constexpr std::string_view kPreamble = R"sh(
burner='LC_ALL=C
TIMEFORMAT="jobmeter-selftest burned %3U %3S"
ticks() { read -r -a stat < /proc/$$/stat; now=$((stat[13] + stat[14])); }
ticks; end=$((now + $1))
{ time while ((now < end)); do ticks; done; } 2>&1'
burn() { bash -c "$burner" burner "$1"; }
expect() { echo "jobmeter-selftest expect $1"; }
slots=$(wc -l < "$nodefile")
compare() { [ "$2" = "$3" ] || echo "jobmeter-selftest environment $1 is '$2', not '$3'"; }
# Slurm hands on the submitter's HOSTNAME, so any name will do.
[ "$HOSTNAME" ] || compare HOSTNAME "" "$(uname -n)"
compare USER "${USER-$(id -un)}" "$(id -un)"
[ "$HOME" ] || compare HOME "" "$(getent passwd "$UID" | cut -d: -f6)"
)sh";

// Piping into cat makes the script wait for processes that are no longer its children.
constexpr const char* kPlain = R"sh(expect 1; burn "$total")sh";
constexpr const char* kDaemonised =
    R"sh(expect 1; (setsid bash -c "$burner" burner "$total" &) | cat)sh";
constexpr const char* kOrphans =
    R"sh(expect 10; for _ in {1..10}; do (burn $((total / 10)) &) | cat; done)sh";
constexpr const char* kSsh = R"sh(expect 1
ssh -o BatchMode=yes "$(tail -n 1 "$nodefile")" bash -s "$total" <<< "$burner")sh";
// The scheduler forwards the tasks' output, which may arrive after its launcher has returned.
constexpr std::string_view kLaunched = R"sh(expect "$slots"
"$program" {} /bin/bash -c "$burner" burner $((total / slots)); sleep 1)sh";
// Unless told, Open MPI (before and since version 5) may put every rank on the first node.
constexpr const char* kMpirun = R"sh(expect "$slots"
export OMPI_MCA_rmaps_base_mapping_policy=node PRTE_MCA_rmaps_default_mapping_policy=node
"$program" -np "$slots" -machinefile "$nodefile" \
  /bin/bash -c "$burner" burner $((total / slots)) < /dev/null)sh";

}  // namespace

std::vector<Scenario> all_scenarios(const ScriptWords& words,
                                    const std::vector<std::string>& mpi_launchers) {
  std::vector<Scenario> scenarios = {
      {"plain", "bash", kPlain},
      {"daemonised", "setsid", kDaemonised},
      {"orphans", "bash", kOrphans},
      {"ssh", "ssh", kSsh},
      {words.launcher, words.launcher, fmt::format(kLaunched, words.launcher_options)}};
  for (const std::string& launcher : mpi_launchers) {
    scenarios.push_back({std::filesystem::path(launcher).filename(), launcher, kMpirun});
  }
  return scenarios;
}

std::string job_script(const ScriptWords& words, const Scenario& scenario, int burn_s) {
  return fmt::format(R"sh(#!/bin/bash
program={} total={}
command -v "$program" > /dev/null || {{ echo "jobmeter-selftest skipped"; exit; }}
{}{}{}
)sh",
                     sh_quoted(scenario.program), burn_s * 100, words.set_nodefile, kPreamble,
                     scenario.body);
}

JobReport parse_job_output(const std::optional<std::string>& output) {
  JobReport report{.was_delivered = output.has_value()};
  int expected = 0;
  int burners = 0;
  double burned_s = 0;
  std::istringstream lines{output.value_or("")};
  for (std::string line; std::getline(lines, line);) {
    std::istringstream words(line);
    std::string marker;
    std::string verb;
    double user_s = 0;
    double system_s = 0;
    if (!(words >> marker >> verb) || marker != "jobmeter-selftest") {
      report.other_output += line + '\n';
    } else if (verb == "skipped") {
      report.skipped = true;
    } else if (verb == "environment") {
      std::getline(words >> std::ws, verb);
      report.wrong_environment += verb + "; ";
    } else if (verb == "expect") {
      words >> expected;
    } else if (verb == "burned" && words >> user_s >> system_s) {
      ++burners;
      burned_s += user_s + system_s;
    }
  }
  if (expected > 0 && burners == expected) report.true_ms = std::llround(burned_s * 1000);
  return report;
}

}  // namespace jobmeter::selftest
