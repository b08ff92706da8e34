#include <fmt/format.h>

#include <algorithm>
#include <iostream>

#include "reconciler/commands/commands.h"
#include "reconciler/model/units.h"
#include "reconciler/pipeline/derive.h"
#include "reconciler/pipeline/fact_writer.h"
#include "reconciler/pipeline/ingest.h"
#include "reconciler/pipeline/sources.h"
#include "reconciler/store/day_table.h"

namespace jobmeter {
namespace {

// The name becomes part of each run's key.
std::optional<std::string> cluster_name(const Arguments& arguments) {
  auto name = arguments.get("cluster");
  const auto fits = [](unsigned char c) {
    return std::isalnum(c) || c == '-' || c == '_' || c == '.';
  };
  if (name && (name->empty() || !std::ranges::all_of(*name, fits))) {
    throw UsageError("a cluster's name is made of letters, digits, '-', '_' and '.'");
  }
  return name;
}

Cluster choose_cluster(Database& database, const std::optional<std::string>& name,
                       const Scheduler& scheduler) {
  std::vector<Cluster> clusters = database.clusters();
  if (!name)
    std::erase_if(clusters, [&](const Cluster& one) { return one.scheduler != scheduler.name; });
  if (!name && clusters.size() == 1) return clusters[0];
  if (!name && !clusters.empty()) {
    std::vector<std::string> names;
    names.reserve(clusters.size());
    for (const Cluster& cluster : clusters) names.push_back(cluster.name);
    throw UsageError(fmt::format("--cluster is required, as the database has several: {}",
                                 fmt::join(names, ", ")));
  }
  const std::string wanted = name.value_or(kDefaultCluster);
  const auto found = std::ranges::find(clusters, wanted, &Cluster::name);
  return found == clusters.end() ? database.add_cluster(wanted, scheduler.name) : *found;
}

Cell hours(double seconds, Format format) {
  return Cell::decimal(seconds / kSecondsPerHour, format == Format::kTable ? 2 : 4);
}

void print_summary_for_people(const IngestResult& read, std::int64_t runs_added,
                              const Tally& tally) {
  const auto in_hours = [](double seconds) { return hours(seconds, Format::kTable); };
  std::cout << fmt::format("Files read: {}{}\n", read.files_read,
                           read.files_unchanged == 0
                               ? ""
                               : fmt::format(" ({} more unchanged)", read.files_unchanged))
            << fmt::format("Runs added: {}\nNode records added: {}\n", runs_added,
                           read.node_records_added)
            << fmt::format("Lines rejected: {}{}\n", read.lines_rejected,
                           read.lines_rejected == 0 ? "" : " (see `jobmeter rejects`)");
  if (read.lines_suspect > 0) {
    std::cout << fmt::format("Lines used but suspect: {} (see `jobmeter rejects --suspect`)\n",
                             read.lines_suspect);
  }
  std::cout << '\n';
  Listing table(std::cout, Format::kTable, {"In the database", "runs", "CPU hours", " "});
  table.add({"measured", tally.measured_runs, in_hours(tally.measured_cput_s), "on every node"});
  table.add({"logged", tally.logged_runs, in_hours(tally.logged_cput_s), "and plausible"});
  table.add({"estimated", tally.estimated_runs, in_hours(tally.estimated_cput_s),
             fmt::format("likely {} to {}", in_hours(tally.estimated_low_s).value,
                         in_hours(tally.estimated_high_s).value)});
  table.add({"in doubt", tally.doubtful_runs, in_hours(tally.doubtful_cput_s),
             fmt::format("at least; their cores had room for {} more",
                         in_hours(tally.doubtful_missing_s).value)});
  table.finish();
}

void print_summary(Format format, const IngestResult& read, std::int64_t runs_added,
                   const Tally& tally) {
  if (format == Format::kTable) return print_summary_for_people(read, runs_added, tally);
  Listing listing(std::cout, format,
                  {"files_read", "files_unchanged", "runs_added", "node_records_added",
                   "lines_rejected", "lines_suspect", "measured_runs", "measured_cpu_hours",
                   "logged_runs", "logged_cpu_hours", "estimated_runs", "estimated_cpu_hours",
                   "estimated_low_cpu_hours", "estimated_high_cpu_hours", "doubtful_runs",
                   "doubtful_cpu_hours", "doubtful_room_cpu_hours"});
  listing.add({read.files_read, read.files_unchanged, runs_added, read.node_records_added,
               read.lines_rejected, read.lines_suspect, tally.measured_runs,
               hours(tally.measured_cput_s, format), tally.logged_runs,
               hours(tally.logged_cput_s, format), tally.estimated_runs,
               hours(tally.estimated_cput_s, format), hours(tally.estimated_low_s, format),
               hours(tally.estimated_high_s, format), tally.doubtful_runs,
               hours(tally.doubtful_cput_s, format), hours(tally.doubtful_missing_s, format)});
  listing.finish();
}

int reconcile(const Arguments& arguments) {
  const Format format = arguments.format();
  arguments.require("db");
  const std::optional<std::string> name = cluster_name(arguments);
  if (arguments.operands.empty() && !arguments.has("records")) {
    throw UsageError("name the logs to read: files, folders, or - for standard input");
  }
  const NamedPaths paths = resolve_paths(arguments.operands, arguments.all("records"));
  std::ranges::for_each(paths.failures, report_error);
  if (paths.readable.empty()) return kExitFailed;

  Database database = open_database(arguments, Database::Access::kCreate);
  const Cluster cluster = choose_cluster(database, name, arguments.scheduler());
  const std::int64_t runs_before = count_runs(database);
  IngestResult read;
  try {
    read = ingest(database, cluster, arguments.schedulers, paths.readable, arguments.has("rescan"));
  } catch (const WrongCluster&) {
    forget_cluster_if_unused(database, cluster);  // Or --cluster would be required from now on.
    throw;
  }
  bring_up_to_date(database, arguments.schedulers);
  // A run known from node records may give way to one from the log.
  const std::int64_t runs_added = std::max<std::int64_t>(count_runs(database) - runs_before, 0);
  print_summary(format, read, runs_added, total_tally(database));
  const bool failed = !paths.failures.empty() || read.some_file_failed ||
                      (arguments.has("strict") && read.lines_rejected > 0);
  return failed ? kExitFailed : kExitDone;
}

}  // namespace

Command reconcile_command() {
  return {
      "reconcile",
      "Read accounting logs and node records into the database",
      "A PATH is a log, a compressed log, a folder of them, or - for standard input.\n"
      "Reading anything twice changes nothing, so this is safe to run from cron on the live log.",
      {"PATH...", 0, Operands::kAny, "logs"},
      {db_option(),
       {"records", "DIR", "the folder that the nodes' records are copied to", true, true},
       {"cluster", "NAME", "whose logs these are; required once there are several", false, true},
       scheduler_option(),
       {"timezone", "ZONE", "where days and months begin; fixed on first use", false, true},
       {"strict", "", "exit with status 1 if a line is rejected"},
       {"rescan", "", "read files again even if they have not changed"},
       format_option()},
      reconcile};
}

}  // namespace jobmeter
