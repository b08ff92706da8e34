#include <fmt/format.h>

#include <algorithm>
#include <ctime>
#include <map>

#include "common/messages.h"
#include "reconciler/analysis/advice.h"
#include "reconciler/analysis/explanation.h"
#include "reconciler/billing/dates.h"
#include "reconciler/commands/commands.h"
#include "reconciler/commands/remote.h"
#include "reconciler/output/array_page.h"
#include "reconciler/output/job_page.h"
#include "reconciler/output/job_writers.h"
#include "reconciler/output/run_columns.h"
#include "reconciler/store/scoped_database.h"

namespace jobmeter {
namespace {

// An array may have too many tasks to hold in memory, so they are read again for each use.
using EachRun = std::function<void(const RunVisitor&)>;

// Whether each run was slow, by its task's id and its start. Nothing for one that cannot be
// compared.
using SlowRuns = std::map<std::pair<std::string, std::int64_t>, bool>;

SlowRuns slow_runs_in(const JobAnswer& answer, const Database& database) {
  SlowRuns slow;
  for (const FoundJob& job : answer.jobs) {
    check_row_count(database, job.tasks.size());
    const auto times = job.is_array ? compare_tasks(job.tasks) : std::nullopt;
    if (!times) continue;
    for (const ArrayTask& task : job.tasks)
      slow[{task.job_id, task.start_time}] = task.walltime_s >= times->slow_from_s;
  }
  return slow;
}

// The columns of `jobs`, the explanations and, in JSON, each node's record.
void list_job(std::ostream& out, const Database& database, const EachRun& each_run,
              const SlowRuns& slow_runs, Format format) {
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
    const auto slow = slow_runs.find({corrected.run.job_id, corrected.run.start_time});
    row.insert(
        row.end(),
        {explain(corrected), joined(notes, " "),
         slow != slow_runs.end() ? Cell(slow->second ? 1 : 0) : Cell(),
         cost ? Cell(cost->charged.charge.terms.payer) : Cell(),
         cost && !corrected.is_running ? Cell(cost->charged.charge.terms.status_name()) : Cell(),
         cost ? Cell(joined(cost->charged.workings, "; ")) : Cell(),
         cost && !cost->total.empty() ? Cell(cost->total) : Cell(),
         corrected.is_running && !corrected.is_overdue ? 1 : 0, joined(advice, " ")});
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

// The service lists only so many of an array's runs. Its sums are of all.
void add_array(JobPage& page, const FoundJob& array, const JobAnswer& answer,
               const Database& database) {
  const std::size_t most = database.scoped() == nullptr
                               ? array.tasks.size()
                               : static_cast<std::size_t>(database.scoped()->limits().most_rows);
  PageTable all =
      task_table(std::span(array.tasks).first(std::min(most, array.tasks.size())), array);
  if (all.rows.size() < array.tasks.size())
    all.footnote = fmt::format("These are the first {} of {} runs.", most, array.tasks.size());
  page.emplace_back().tables.push_back(std::move(all));
  page.push_back(array_section(array, answer, database.calendar()));
  page.back().notes.push_back(fmt::format("To have one task explained, name it: jobmeter job '{}'",
                                          job_number(array.tasks.front().job_id)));
}

int show_job(const Arguments& arguments) {
  const std::string format = arguments.page_format();
  const std::string& id = arguments.operands[0];
  const Database database = open_database(arguments, Database::Access::kRead);
  const std::int64_t now = std::time(nullptr);
  const JobAnswer answer =
      look_up_job(database, arguments.schedulers, id, arguments.get("cluster"), now);
  if (answer.jobs.empty()) {
    std::ranges::for_each(caveats_on_runs(database, kAllTime, "the job may not be read yet"), warn);
    throw NotFoundError(fmt::format("there is no job {} in the database", id));
  }
  if (format == "csv" || format == "json") {
    const EachRun each_run = [&](const RunVisitor& visit) {
      for_each_run_of_job(database, arguments.schedulers, id, arguments.get("cluster"), now, visit);
    };
    list_job(*arguments.out, database, each_run, slow_runs_in(answer, database),
             arguments.format());
    return kExitDone;
  }
  JobPage page;
  for (const FoundJob& job : answer.jobs) {
    if (job.is_array) {
      add_array(page, job, answer, database);
      // A terminal shows what comes last, and a browser what comes first.
      if (format == "html") std::swap(page.back(), page[page.size() - 2]);
      continue;
    }
    std::ranges::move(job_page(job, answer, database.calendar()), std::back_inserter(page));
    if (const std::string& own = job.first().run.job_id; is_task(own))
      page.back().notes.push_back(fmt::format(
          "It is a task of an array: `jobmeter job {}` shows all.", submission_number(own)));
  }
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
