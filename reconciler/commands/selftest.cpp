#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <iostream>

#include "parsers/text.h"
#include "reconciler/analysis/selftest_scenario.h"
#include "reconciler/analysis/selftest_verdict.h"
#include "reconciler/answers/selftest_evidence.h"
#include "reconciler/commands/commands.h"
#include "reconciler/commands/reconcile_targets.h"
#include "reconciler/reading/scratch_folder.h"
#include "reconciler/schedulers/job_submitter.h"
#include "reconciler/schedulers/poll.h"

namespace jobmeter::selftest {
namespace {

using std::chrono::seconds;

// The file server's clock stamps the records, and it may be behind ours.
constexpr std::chrono::hours kFileClockSlack{1};
constexpr std::int64_t kSchedulerClockSlackS = 300;

struct Trial {
  Scenario scenario;
  std::string job_id;
  JobReport report;
  std::optional<Accounted> evidence;
};

int number_in_range(const Arguments& arguments, const char* name, int usual, int least, int most) {
  const std::int64_t number = arguments.count(name).value_or(usual);
  if (number < least || number > most) {
    throw UsageError(fmt::format("--{} takes a number from {} to {}", name, least, most));
  }
  return static_cast<int>(number);
}

Submission submission_from(const Arguments& arguments) {
  const bool is_root = geteuid() == 0;
  if (is_root && !arguments.has("user")) {
    throw UsageError("as root, name the account that submits the jobs with --user");
  }
  if (!is_root && arguments.has("user")) throw UsageError("only root can use --user");
  if (arguments.has("nodes") && arguments.has("host")) {
    throw UsageError("give either --nodes or --host");
  }
  return {.user = arguments.get("user"),
          .nodes = number_in_range(arguments, "nodes", 2, 1, 64),
          .hosts = arguments.all("host"),
          .queue = arguments.get("queue"),
          .account = arguments.get("account"),
          .timeout = seconds(number_in_range(arguments, "timeout", 900, 1, 604'800))};
}

std::vector<Scenario> scenarios_from(const Arguments& arguments, const Scheduler& scheduler) {
  std::vector<Scenario> all = all_scenarios(
      scheduler.script_words,
      arguments.has("mpirun") ? arguments.all("mpirun") : std::vector<std::string>{"mpirun"});
  if (!arguments.has("scenario")) return all;
  std::vector<Scenario> chosen;
  for (const std::string& name : arguments.all("scenario")) {
    const auto found = std::ranges::find(all, name, &Scenario::name);
    if (found == all.end()) throw UsageError(fmt::format("there is no scenario '{}'", name));
    chosen.push_back(*found);
  }
  return chosen;
}

// The cluster to test is the one that `reconcile` would read.
ReconcileTarget target_from(const Arguments& arguments) {
  std::vector<ReconcileTarget> targets = reconcile_targets_of(arguments);
  // The first may be that of the config's top, which goes before its sections.
  if (targets.size() > 1 && !targets[0].cluster_is_a_default) {
    throw UsageError("the config has several clusters: choose one with --cluster");
  }
  if (!targets[0].paths.failures.empty()) throw std::runtime_error(targets[0].paths.failures[0]);
  return std::move(targets[0]);
}

EvidencePaths paths_of(const ReconcileTarget& target, const Scheduler& scheduler) {
  EvidencePaths paths{.scheduler = scheduler.name};
  if (!target.cluster_is_a_default || !scheduler.log->traits().names_clusters) {
    paths.cluster = target.cluster;
  }
  for (const NamedPath& named : target.paths.readable) {
    (named.kind == Source::Kind::kLog ? paths.logs : paths.records).push_back(named.path);
  }
  if (paths.records.empty()) throw UsageError("--records is required");
  if (paths.logs.empty() && target.to_ask == nullptr) {
    throw UsageError("name the accounting logs, or give --sacct");
  }
  return paths;
}

// One job at a time: an ssh session cannot be assigned to one of two jobs of its user.
std::vector<Trial> run_trials(const Scheduler& scheduler, const Submission& submission,
                              const std::vector<Scenario>& scenarios, int burn_s) {
  const auto submitter = scheduler.submitter(submission);
  std::vector<Trial> trials;
  for (const Scenario& scenario : scenarios) {
    std::cerr << fmt::format("[{}/{}] {}\n", trials.size() + 1, scenarios.size(),
                             printable(scenario.name));
    const FinishedJob job = submitter->run(job_script(scheduler.script_words, scenario, burn_s),
                                           seconds(240 + 4 * burn_s));
    trials.push_back({scenario, job.id, parse_job_output(job.output), std::nullopt});
  }
  return trials;
}

// Returns false while something may yet arrive.
bool update_evidence(std::vector<Trial>& trials, const EvidencePaths& paths,
                     std::filesystem::file_time_type since) {
  std::vector<std::string> job_ids(trials.size());
  std::ranges::transform(trials, job_ids.begin(), &Trial::job_id);
  const auto evidence = gather_evidence(paths, job_ids, since);
  for (Trial& trial : trials) {
    if (evidence.contains(trial.job_id)) trial.evidence = evidence.at(trial.job_id);
  }
  return std::ranges::all_of(trials, [](const Trial& trial) {
    return !trial.report.true_ms ||
           (trial.evidence && trial.evidence->source == Evidence::kMeasured);
  });
}

Cell in_seconds(std::optional<std::int64_t> amount, double per_second) {
  return amount ? Cell::decimal(static_cast<double>(*amount) / per_second, 2) : Cell();
}

int print_trials(const std::vector<Trial>& trials, Format format) {
  Listing listing(std::cout, format,
                  {"scenario", "job_id", "true_s", "logged_s", "measured_s", "source", "result"});
  int status = kExitDone;
  for (const auto& [scenario, job_id, report, evidence] : trials) {
    const Verdict verdict = judge(scenario, report, evidence);
    const Accounted shown = evidence && !report.skipped ? *evidence : Accounted();
    listing.add({scenario.name, job_id, in_seconds(report.true_ms, 1e3), shown.logged_s,
                 in_seconds(shown.measured_usec, 1e6), shown.source, verdict.result});
    if (!verdict.advice.empty()) warn(scenario.name + ": " + verdict.advice);
    if (verdict.is_failure()) status = kExitFailed;
  }
  listing.finish();
  return status;
}

int run_selftest(const Arguments& arguments) {
  const Submission submission = submission_from(arguments);
  const ReconcileTarget target = target_from(arguments);
  const Scheduler& scheduler = target.to_ask != nullptr ? *target.to_ask : arguments.scheduler();
  const std::vector<Scenario> scenarios = scenarios_from(arguments, scheduler);
  const int burn_s = number_in_range(arguments, "seconds", 10, 1, 3600);
  const seconds wait(number_in_range(arguments, "wait", 180, 0, 86'400));
  const Format format = arguments.format();
  EvidencePaths paths = paths_of(target, scheduler);
  require_readable(paths);

  const ScratchFolder scratch;
  const std::int64_t began = std::time(nullptr) - kSchedulerClockSlackS;
  const auto write_export = [&] {
    if (target.to_ask == nullptr) return;
    const Exporter& exporter = scheduler.exporter.value();
    try {
      exporter.client(target.export_target)
          ->write({began, std::time(nullptr) + kSchedulerClockSlackS}, {},
                  paths.export_file.emplace(scratch / "export"));
    } catch (const std::runtime_error& error) {
      throw std::runtime_error(fmt::format("{} failed: {}", exporter.name, error.what()));
    }
  };
  write_export();  // If that fails, no job is submitted in vain.

  const auto since = std::filesystem::file_time_type::clock::now() - kFileClockSlack;
  std::vector<Trial> trials = run_trials(scheduler, submission, scenarios, burn_s);
  std::cerr << "Waiting for the accounting log and the node records\n";
  poll_until(wait, [&] {
    // A busy cluster's export is large, so it is not asked for again once it has all the jobs.
    if (std::ranges::any_of(trials, [](const Trial& one) { return !one.evidence; })) write_export();
    return update_evidence(trials, paths, since);
  });
  return print_trials(trials, format);
}

}  // namespace
}  // namespace jobmeter::selftest

namespace jobmeter {

std::vector<Command> selftest_commands() {
  return {{
      "selftest",
      "Submit short jobs of known CPU time and check what the nodes measure",
      "The scenarios are plain, daemonised, orphans, ssh, pbsdsh or srun, and mpirun. Each passes\n"
      "if its run comes out as measured, within 2% + 0.5 s of the true figure. LOGS is the\n"
      "server's accounting folder; on Slurm give --sacct instead. Use an account that has no\n"
      "other job running.",
      {"[LOGS...]", 0, Operands::kAny, "logs"},
      {{"records", "DIR", "the folder that the nodes' records arrive in", false, true},
       {"cluster", "NAME", "the cluster, if the config or the nodes' records name one", false,
        true},
       {"sacct", "", "test Slurm, and ask its sacct about the jobs"},
       scheduler_option(),
       {"user", "NAME", "submit as this user (required for root)"},
       {"nodes", "N", "nodes per job (default 2)"},
       {"host", "NAME", "use this node rather than any; may be repeated", true},
       {"queue", "NAME", "submit to this queue or partition"},
       {"account", "NAME", "submit with this account string"},
       {"mpirun", "PROGRAM", "an MPI launcher to try (default mpirun); may be repeated", true},
       {"scenario", "NAME", "run only this scenario; may be repeated", true},
       {"seconds", "N", "CPU seconds that each job burns (default 10)"},
       {"timeout", "SECONDS", "delete a job that has not ended by then (default 900)"},
       {"wait", "SECONDS", "how long to wait for the nodes' records (default 180)"},
       format_option()},
      selftest::run_selftest,
  }};
}

}  // namespace jobmeter
