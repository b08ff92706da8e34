#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ctime>
#include <iostream>
#include <map>

#include "parsers/text.h"
#include "reconciler/charging/moves.h"
#include "reconciler/charging/prices.h"
#include "reconciler/commands/billing_options.h"
#include "reconciler/commands/commands.h"
#include "reconciler/commands/follow_up.h"
#include "reconciler/commands/reconcile_targets.h"
#include "reconciler/loading/derive.h"
#include "reconciler/output/reconcile_summary.h"
#include "reconciler/reading/scratch_folder.h"
#include "reconciler/store/day_summaries.h"
#include "reconciler/store/sqlite/dry_run.h"

namespace jobmeter {
namespace {

// A record is stamped within seconds of its job's end, and zones differ by quarters of an hour.
void warn_of_another_zone(const std::vector<ClockReading>& readings, const Calendar& calendar) {
  constexpr std::int64_t kQuarterS = 900;
  constexpr std::int64_t kMostLagS = 120;
  std::map<std::int64_t, std::size_t> counts;
  for (const auto& [wall_clock, time] : readings) {
    const std::int64_t ahead_s = wall_clock - time;
    const std::int64_t offset_s =
        std::llround(static_cast<double>(ahead_s) / kQuarterS) * kQuarterS;
    const bool is_a_zone =
        std::abs(ahead_s - offset_s) <= kMostLagS && std::abs(offset_s) < kDayS * 2 / 3;
    if (!is_a_zone || calendar.wall_clock_at(time) == time + offset_s) continue;
    if (++counts[offset_s] * 2 <= readings.size()) continue;
    return warn(
        fmt::format("the log's stamps are in UTC{}{:02}:{:02}, but days are counted in {}. If that "
                    "is wrong, run `jobmeter site set --timezone ZONE`",
                    offset_s < 0 ? '-' : '+', std::abs(offset_s) / 3600,
                    std::abs(offset_s) / 60 % 60, calendar.zone_name()));
  }
}

ReadOptions read_options(const Arguments& arguments, const Calendar& calendar) {
  ReadOptions options{
      .schedulers = arguments.schedulers,
      .named_scheduler = arguments.has("scheduler") ? &arguments.scheduler() : nullptr,
      .field_list = arguments.get("sacct-format").value_or(""),
      .rescan = arguments.has("rescan")};
  if (const auto since = arguments.get("since")) {
    const auto period = calendar.period(*since);
    if (!period || period->begin > std::time(nullptr))
      throw UsageError(fmt::format("--since takes a past date, as YYYY-MM-DD, not '{}'", *since));
    options.since = period->begin;
  }
  return options;
}

// What the config has the timer do for the clusters that were just read. False if any of it failed.
bool follow_up(Database& database, Arguments arguments,
               const std::vector<ReconcileTarget>& targets) {
  read_queues(database, arguments);
  if (arguments.format() != Format::kTable) arguments.out = &std::cerr;
  bool went_well = true;
  // One cluster, named for this once, is not the one that the config's keys are about.
  if (arguments.has("sacct-cluster")) return true;
  for (const auto& [key, act] :
       {std::pair("sync", &sync_by_timer), {"enforce", &enforce_by_timer}}) {
    for (const AccountTarget& target : account_targets_with(key, arguments)) {
      const bool was_read = std::ranges::any_of(targets, [&](const ReconcileTarget& read) {
        return target.is_section ? read.cluster == target.cluster
                                 : !arguments.config.clusters.contains(read.cluster.value_or(""));
      });
      try {
        if (was_read) act(database, target, arguments);
      } catch (const std::runtime_error& error) {
        report_error(fmt::format("{}: {}", key, error.what()));
        went_well = false;
      }
    }
  }
  return went_well;
}

int reconcile(const Arguments& given) {
  const Format format = given.format();
  const bool is_new = !Database::exists(given.require("db"));
  const bool dry_run = given.has("dry-run");
  std::vector<ReconcileTarget> targets = reconcile_targets_of(given);
  IngestResult read;
  for (const ReconcileTarget& target : targets) {
    std::ranges::for_each(target.paths.failures, report_error);
    read.some_file_failed = read.some_file_failed || !target.paths.failures.empty();
  }
  const auto asks = [](const ReconcileTarget& target) { return target.to_ask != nullptr; };
  if (given.has("since") && std::ranges::none_of(targets, asks))
    throw UsageError("--since goes with --sacct");
  std::erase_if(targets, [&](const ReconcileTarget& target) {
    return target.paths.readable.empty() && !asks(target);
  });
  if (targets.empty()) return kExitFailed;

  Arguments arguments = given;
  std::optional<ScratchFolder> scratch;
  if (dry_run && is_new) arguments.options["db"] = {scratch.emplace() / "jobmeter.db"};
  Database database = open_database(arguments, Database::Access::kCreate);
  std::optional<DryRun> rollback;
  if (dry_run) rollback.emplace(database);
  const MonthTotals totals_before = dry_run ? month_totals(database) : MonthTotals();
  const std::int64_t runs_before = count_runs(database);
  const std::int64_t began = std::time(nullptr);
  read_targets(database, targets, read_options(arguments, database.calendar()), read);
  bring_up_to_date(database, arguments.schedulers);
  database.set_setting(kReconciledSetting, std::to_string(began));
  // A run known from node records may give way to one from the log.
  const std::int64_t runs_added = std::max<std::int64_t>(count_runs(database) - runs_before, 0);
  print_reconcile_summary(format, read, runs_added, total_tally(database));

  std::vector<std::string> notes;
  if (is_new) {
    notes.push_back(fmt::format(
        "Days and months are counted in {}. `jobmeter site set --timezone` changes that.",
        database.calendar().zone_name()));
  }
  if (dry_run) {
    std::ranges::copy(describe_moves(database, moves_since(database, totals_before)),
                      std::back_inserter(notes));
    notes.emplace_back(kDryRunSentence);
  }
  if (format == Format::kTable && !notes.empty()) std::cout << '\n';
  for (const std::string& note : notes)
    (format == Format::kTable ? std::cout : std::cerr) << printable(note) << '\n';
  if (runs_before == 0) warn_of_another_zone(read.clock_readings, database.calendar());
  const bool failed =
      (!dry_run && !follow_up(database, arguments, targets)) || read.some_file_failed;
  if (failed != (database.number_setting(kFailingSinceSetting) != 0))
    database.set_setting(kFailingSinceSetting, std::to_string(failed ? began : 0));
  return failed || (arguments.has("strict") && read.lines_rejected > 0) ? kExitFailed : kExitDone;
}

}  // namespace

Command reconcile_command() {
  return {
      "reconcile",
      "Read accounting logs and node records into the database",
      "A PATH is a log, a compressed log, a folder of them, or - for standard input. A log is one "
      "of\n"
      "Torque or PBS, saved output of Slurm's sacct, or Slurm's jobcomp file.\n"
      "Reading anything twice changes nothing, so this is safe to run from cron on the live log.",
      {"PATH...", 0, Operands::kAny, "logs"},
      {db_option(),
       {"records", "DIR", "the folder that the nodes' records are copied to", true, true},
       {"cluster", "NAME", "whose logs these are; required once there are several", false, true},
       {"sacct", "", "run Slurm's sacct, from where the last reconcile left off"},
       {"since", "DATE", "with --sacct: go back to this day; at first, to the start of last month"},
       {"sacct-cluster", "NAME", "with --sacct: ask for this cluster, not the local one"},
       sacct_format_option(),
       scheduler_option(),
       {"timezone", "ZONE", "where days and months begin, for a new database", false, true},
       {"strict", "", "exit with status 1 if a line is rejected"},
       {"rescan", "", "read files again even if they have not changed"},
       dry_run_option(),
       format_option()},
      reconcile};
}

}  // namespace jobmeter
