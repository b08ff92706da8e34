#include <fmt/format.h>

#include <algorithm>
#include <iostream>

#include "reconciler/analysis/explanation.h"
#include "reconciler/commands/commands.h"
#include "reconciler/output/hardware_page.h"
#include "reconciler/output/job_page.h"
#include "reconciler/output/run_columns.h"
#include "reconciler/store/policy_store.h"

namespace jobmeter {
namespace {

// The columns of `jobs`, the explanations and, in JSON, each node's record.
void list_job(const Database& database, const std::vector<CorrectedRun>& runs, bool is_array,
              Format format, const ChargeLookup& charge_of) {
  std::vector<Column> columns = listed_run_columns();
  const std::vector<std::string> names = names_of(columns);
  columns.insert(columns.end(), {"explanation", "hardware_notes", "slow_task", "payer",
                                 "charge_status", "formula"});
  if (format == Format::kJson) columns.emplace_back("nodes");
  const std::optional<ArrayTimes> times = is_array ? compare_array(runs) : std::nullopt;
  Listing listing(std::cout, format, columns);
  for (const CorrectedRun& corrected : runs) {
    std::vector<std::string> nodes;
    nodes.reserve(corrected.records.size());
    for (const NodeRecord& record : corrected.records) nodes.push_back(to_json_line(record));
    list_runs(database, names, {.choices = {{"run_key", {corrected.run_key}}}},
              [&](const std::vector<StoredValue>& values) {
                std::vector<Cell> row = cells_of(values);
                row.emplace_back(explain(corrected));
                row.emplace_back(fmt::to_string(fmt::join(hardware_notes(corrected), " ")));
                row.push_back(times ? Cell(corrected.run.walltime_s >= times->slow_from_s ? 1 : 0)
                                    : Cell());
                const auto charged = charge_of(corrected.run_key);
                row.push_back(charged ? Cell(charged->charge.terms.payer) : Cell());
                row.push_back(charged ? Cell(name_of(charged->charge.terms.status)) : Cell());
                row.push_back(charged ? Cell(fmt::to_string(fmt::join(charged->workings, "; ")))
                                      : Cell());
                if (format == Format::kJson) {
                  row.push_back(Cell::json(fmt::format("[{}]", fmt::join(nodes, ", "))));
                }
                listing.add(row);
              });
  }
  listing.finish();
}

int show_job(const Arguments& arguments) {
  const Format format = arguments.format();
  const std::string& id = arguments.operands[0];
  const Database database = open_database(arguments, Database::Access::kRead);
  std::vector<CorrectedRun> runs = find_job(database, id, arguments.get("cluster"));
  for (const Cluster& cluster : database.clusters()) {
    const SchedulerWords& words = scheduler_named(arguments.schedulers, cluster.scheduler).words;
    for (CorrectedRun& run : runs) {
      if (run.cluster == cluster.name) run.words = words;
    }
  }
  if (runs.empty()) {
    throw std::runtime_error(
        job_has_started(database, id)
            ? fmt::format("job {} has no finished run in the logs read so far", id)
            : fmt::format("there is no job {} in the database", id));
  }
  const bool is_array = std::ranges::any_of(runs, [&](const CorrectedRun& corrected) {
    return job_number(corrected.run.job_id) != job_number(id) && corrected.run.job_id_raw != id;
  });
  const Policy policy = read_policy(database);
  RunFinder finder(database);
  const ChargeLookup charge_of = [&](const std::string& key) {
    return charge_of_run(finder, policy, key);
  };
  if (format != Format::kTable) {
    list_job(database, runs, is_array, format, charge_of);
  } else if (is_array) {
    print_array(std::cout, runs);
  } else {
    print_job(std::cout, runs, database.calendar(), charge_of);
  }
  return kExitDone;
}

}  // namespace

Command job_command() {
  return {"job",
          "Explain one job: what was logged, what was measured, and why they differ",
          "ID may be short (232). The id of an array (232 or 232[]) lists its tasks.",
          {"ID", 1, 1},
          {db_option(), {"cluster", "NAME", "only the job of this cluster"}, format_option()},
          show_job};
}

}  // namespace jobmeter
