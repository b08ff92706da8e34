#include <fmt/format.h>

#include <algorithm>
#include <ctime>

#include "reconciler/analysis/advice.h"
#include "reconciler/analysis/explanation.h"
#include "reconciler/commands/commands.h"
#include "reconciler/commands/remote.h"
#include "reconciler/output/array_page.h"
#include "reconciler/output/job_page.h"
#include "reconciler/output/job_writers.h"
#include "reconciler/output/run_columns.h"

namespace jobmeter {
namespace {

// An array may have too many tasks to hold in memory, so they are read again for each use.
using EachRun = std::function<void(const RunVisitor&)>;

// The columns of `jobs`, the explanations and, in JSON, each node's record.
void list_job(std::ostream& out, const Database& database, const EachRun& each_run,
              const std::optional<ArrayTimes>& times, Format format) {
  CostLookup costs(database);
  std::vector<Column> columns = listed_run_columns();
  RunRowLookup stored(database, names_of(columns));
  columns.insert(columns.end(), {"explanation", "hardware_notes", "slow_task", "payer",
                                 "charge_status", "formula", "cost", "running", "advice"});
  if (format == Format::kJson) columns.emplace_back("nodes");

  const auto joined = [](const std::vector<std::string>& parts, const char* between) {
    return fmt::to_string(fmt::join(parts, between));
  };
  Listing listing(out, format, columns);
  each_run([&](const CorrectedRun& corrected) {
    std::vector<Cell> row;
    stored.visit_row(corrected,
                     [&](const std::vector<StoredValue>& values) { row = cells_of(values); });
    const std::vector<std::string> advice = advise(corrected);
    std::vector<std::string> notes = hardware_notes(corrected);
    if (!corrected.records.empty()) notes.insert(notes.end(), advice.begin(), advice.end());
    const auto cost = costs.of(corrected);
    row.insert(
        row.end(),
        {explain(corrected), joined(notes, " "),
         times ? Cell(corrected.run.walltime_s >= times->slow_from_s ? 1 : 0) : Cell(),
         cost ? Cell(cost->charged.charge.terms.payer) : Cell(),
         cost && !corrected.is_running ? Cell(cost->charged.charge.terms.status_name()) : Cell(),
         cost ? Cell(joined(cost->charged.workings, "; ")) : Cell(),
         cost && !cost->total.empty() ? Cell(cost->total) : Cell(), corrected.is_running ? 1 : 0,
         joined(advice, " ")});
    if (format == Format::kJson) {
      std::vector<std::string> nodes;
      nodes.reserve(corrected.records.size());
      for (const NodeRecord& record : corrected.records) nodes.push_back(to_json_line(record));
      row.push_back(Cell::json(fmt::format("[{}]", joined(nodes, ", "))));
    }
    listing.add(row);
  });
  listing.finish();
}

void print_array(std::ostream& out, const EachRun& each_run, const std::vector<ArrayTask>& tasks) {
  Listing listing(out, Format::kTable, task_columns());
  each_run([&](const CorrectedRun& corrected) { listing.add(task_row(corrected)); });
  listing.finish();
  print_job_text(out << '\n', {array_findings(tasks)});
}

int show_job(const Arguments& arguments) {
  const std::string format = arguments.page_format();
  const std::string& id = arguments.operands[0];
  const Database database = open_database(arguments, Database::Access::kRead);
  const std::int64_t now = std::time(nullptr);
  const EachRun each_run = [&](const RunVisitor& visit) {
    for_each_run_of_job(database, arguments.schedulers, id, arguments.get("cluster"), now, visit);
  };
  std::vector<ArrayTask> tasks;
  bool is_array = false;
  each_run([&](const CorrectedRun& corrected) {
    tasks.push_back(task_of(corrected));
    is_array = is_array || is_task_of(id, corrected.run);
  });
  if (tasks.empty()) {
    throw NotFoundError(
        job_has_started(database, id)
            ? fmt::format("job {} has no finished run in the logs read so far, and is past its "
                          "walltime: its end was probably lost",
                          id)
            : fmt::format("there is no job {} in the database", id));
  }
  if (format == "csv" || format == "json") {
    list_job(*arguments.out, database, each_run, is_array ? compare_tasks(tasks) : std::nullopt,
             arguments.format());
    return kExitDone;
  }
  if (is_array && format != "html") {
    print_array(*arguments.out, each_run, tasks);
    return kExitDone;
  }
  const std::vector<CorrectedRun> runs =
      look_up_job(database, arguments.schedulers, id, arguments.get("cluster"), now);
  const JobPage page = is_array
                           ? array_page(runs)
                           : job_page(runs, database.calendar(), costs_of_runs(database, runs));
  format == "html" ? print_job_html(*arguments.out, page, "Job " + id)
                   : print_job_text(*arguments.out, page);
  return kExitDone;
}

}  // namespace

Command job_command() {
  return served(Command{
      "job",
      "Explain one job: what it held and used, what it cost, and what to change",
      "ID may be short (232). The id of an array (232 or 232[]) lists its tasks.\nThe job may "
      "still be running.",
      {"ID", 1, 1},
      {db_option(), {"cluster", "NAME", "only the job of this cluster"}, page_format_option()},
      show_job});
}

}  // namespace jobmeter
