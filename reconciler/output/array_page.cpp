#include "reconciler/output/array_page.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "reconciler/model/hosts.h"
#include "reconciler/output/job_page.h"

namespace jobmeter {
namespace {

constexpr std::size_t kSlowRowsShown = 20;

template <typename Row>
std::span<const Row> first_rows(const std::vector<Row>& rows) {
  return std::span(rows).first(std::min(rows.size(), kSlowRowsShown));
}

void add_slow_task_tables(const ArrayTimes& times, std::vector<PageTable>& tables) {
  PageTable tasks{{"slowest task", "node", "walltime", "x usual", "MHz"}};
  for (const ArrayTask& task : first_rows(times.slow)) {
    const auto usual_s = static_cast<double>(std::max<std::int64_t>(times.median_s, 1));
    tasks.rows.push_back({task.job_id, task.host, Cell::duration(task.walltime_s),
                          Cell::decimal(static_cast<double>(task.walltime_s) / usual_s, 1),
                          task.mhz});
  }
  PageTable hosts{{"node", "slow tasks", "quick tasks"}};
  for (const HostOfSlowTasks& host : first_rows(times.hosts))
    hosts.rows.push_back({host.host, host.slow, host.tasks - host.slow});
  tables.insert(tables.end(), {tasks, hosts});
}

}  // namespace

bool is_task_of(const std::string& id, const Run& run) {
  return job_number(run.job_id) != job_number(id) && run.job_id_raw != id;
}

// The tasks of an array are compared by their slowest node.
ArrayTask task_of(const CorrectedRun& corrected) {
  const Run& run = corrected.run;
  ArrayTask task{
      .job_id = run.job_id,
      .host = run.hosts.substr(0, run.hosts.find('*')),
      .walltime_s = run.walltime_s,
      .succeeded = !corrected.is_running && run.ended_by == EndedBy::kEnd && run.exit_status == 0};
  const HostList hosts(run.hosts);
  for (const NodeRecord& record : corrected.records) {
    const auto mhz = record.hardware.cpu_mhz;
    if (!mhz || (task.mhz && task.mhz <= mhz)) continue;
    task.mhz = mhz;
    if (const auto place = hosts.find(record.host)) task.host = hosts.all()[*place].host;
  }
  return task;
}

std::vector<Column> task_columns() {
  return {"task", "first node", "ending", "walltime", "logged", "corrected", "source"};
}

std::vector<Cell> task_row(const CorrectedRun& corrected) {
  const Run& run = corrected.run;
  return {run.job_id,
          run.hosts.substr(0, run.hosts.find('*')),
          describe_ending(corrected),
          Cell::duration(run.walltime_s),
          Cell::duration(run.logged_cput_s),
          Cell::duration(corrected.cput_s),
          corrected.cput_s ? Cell(corrected.cput_source) : Cell("")};
}

PageSection array_findings(const std::vector<ArrayTask>& tasks) {
  PageSection section;
  if (const auto times = compare_tasks(tasks)) {
    if (!times->slow.empty()) add_slow_task_tables(*times, section.tables);
    section.notes.push_back(explain(*times));
  }
  section.notes.push_back(fmt::format("To have one task explained, name it: jobmeter job '{}'",
                                      job_number(tasks.front().job_id)));
  return section;
}

JobPage array_page(const std::vector<CorrectedRun>& runs) {
  std::vector<ArrayTask> tasks;
  PageTable table{task_columns()};
  for (const CorrectedRun& corrected : runs) {
    tasks.push_back(task_of(corrected));
    table.rows.push_back(task_row(corrected));
  }
  JobPage page{array_findings(tasks)};
  page.front().tables.insert(page.front().tables.begin(), std::move(table));
  return page;
}

}  // namespace jobmeter
