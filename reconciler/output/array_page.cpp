#include "reconciler/output/array_page.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "parsers/values.h"
#include "reconciler/billing/list_price.h"
#include "reconciler/model/units.h"
#include "reconciler/model/wording.h"
#include "reconciler/output/job_page.h"

namespace jobmeter {
namespace {

constexpr std::size_t kRowsShown = 20;

template <typename Row>
std::span<const Row> first_rows(const std::vector<Row>& rows) {
  return std::span(rows).first(std::min(rows.size(), kRowsShown));
}

void add_row_of_task(PageTable& table, const ArrayTask& task, const FoundJob& array,
                     std::vector<Cell> row) {
  table.jobs.push_back({task.job_id, array.first().cluster, task.start_time});
  row.insert(row.begin(), task.job_id);
  table.rows.push_back(std::move(row));
}

void add_slow_task_tables(const ArrayTimes& times, const FoundJob& array,
                          std::vector<PageTable>& tables) {
  PageTable tasks{{"slowest task", "node", "walltime", "x usual", "MHz"}};
  for (const ArrayTask& task : first_rows(times.slow)) {
    const auto usual_s = static_cast<double>(std::max<std::int64_t>(times.median_s, 1));
    add_row_of_task(tasks, task, array,
                    {task.host, Cell::duration(task.walltime_s),
                     Cell::decimal(static_cast<double>(task.walltime_s) / usual_s, 1), task.mhz});
  }
  PageTable hosts{{"node", "slow tasks", "quick tasks"}};
  for (const HostOfSlowTasks& host : first_rows(times.hosts))
    hosts.rows.push_back({host.host, host.slow, host.tasks - host.slow});
  tables.insert(tables.end(), {tasks, hosts});
}

// A task that was requeued counts as its last run went.
std::vector<ArrayTask> last_runs_of(const std::vector<ArrayTask>& runs) {
  std::map<std::string_view, const ArrayTask*> last;
  for (const ArrayTask& run : runs) last[run.job_id] = &run;
  std::vector<ArrayTask> tasks;
  std::ranges::copy_if(runs, std::back_inserter(tasks),
                       [&](const ArrayTask& run) { return last[run.job_id] == &run; });
  return tasks;
}

std::string describe_tasks(const std::vector<ArrayTask>& tasks, std::size_t run_count) {
  std::map<std::string_view, std::int64_t> by_state;
  for (const ArrayTask& task : tasks) ++by_state[task.state];
  std::vector<std::pair<std::string_view, std::int64_t>> counts(by_state.begin(), by_state.end());
  std::ranges::stable_sort(counts, std::greater(), [](const auto& one) { return one.second; });
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [state, count] : counts) parts.push_back(fmt::format("{} {}", count, state));
  return fmt::format("{} that started{}: {}", tasks.size(),
                     run_count > tasks.size() ? fmt::format(", in {} runs", run_count) : "",
                     fmt::join(parts, ", "));
}

std::string describe_core_time(const std::vector<ArrayTask>& runs) {
  double core_s = 0;
  for (const ArrayTask& run : runs) core_s += static_cast<double>(run.core_s.value_or(0));
  const auto unknown =
      std::ranges::count_if(runs, [](const ArrayTask& run) { return !run.core_s; });
  if (unknown == std::ssize(runs)) return "";
  return fmt::format("{}{:.2f} core hours", unknown > 0 ? "at least " : "",
                     core_s / kSecondsPerHour);
}

void add_failures(const std::vector<ArrayTask>& tasks, const FoundJob& array,
                  std::vector<PageTable>& tables) {
  std::vector<ArrayTask> failed;
  std::ranges::copy_if(tasks, std::back_inserter(failed), &ArrayTask::went_wrong);
  if (failed.empty()) return;
  PageTable& table =
      tables.emplace_back(PageTable{{"task that went wrong", "node", "ending", "walltime"}});
  for (const ArrayTask& task : first_rows(failed))
    add_row_of_task(table, task, array,
                    {task.first_host, task.ending, Cell::duration(task.walltime_s)});
  if (failed.size() > kRowsShown)
    table.footnote = fmt::format("These are the first {} of {}.", kRowsShown, failed.size());
}

}  // namespace

PageSection array_section(const FoundJob& array, const JobAnswer& answer,
                          const Calendar& calendar) {
  const CorrectedRun& first = array.first();
  const std::vector<ArrayTask> tasks = last_runs_of(array.tasks);
  PageSection section;
  add_job_heading(fmt::format("Array {}", submission_number(first.run.job_id)), first, answer,
                  section);
  section.summary = {
      {"Tasks", describe_tasks(tasks, array.tasks.size())},
      {"Ran", fmt::format("{} to {}", calendar.date_time(array.time.begin),
                          array.is_running ? "now" : calendar.date_time(array.time.end))},
      {"Held", describe_core_time(array.tasks)},
      {"Cost", array.cost + (array.is_running && !array.cost.empty() ? ", so far" : "")}};
  add_failures(tasks, array, section.tables);
  if (const auto times = compare_tasks(array.tasks)) {
    if (!times->slow.empty()) add_slow_task_tables(*times, array, section.tables);
    section.notes.push_back(explain(*times));
  }
  std::erase_if(section.summary, [](const SummaryLine& line) { return line.text.empty(); });
  if (array.is_running && !answer.freshness.empty()) section.notes.push_back(answer.freshness);
  if (answer.values_units && !array.cost.empty()) section.notes.emplace_back(kUnitsValuedNote);
  return section;
}

PageTable task_table(std::span<const ArrayTask> tasks, const FoundJob& array) {
  PageTable table{{"task", "first node", "ending", "walltime", "logged", "corrected", "source"}};
  for (const ArrayTask& task : tasks) {
    add_row_of_task(table, task, array,
                    {task.first_host, task.ending, Cell::duration(task.walltime_s),
                     Cell::duration(task.logged_cput_s), Cell::duration(task.cput_s),
                     task.cput_s ? Cell(task.cput_source) : Cell("")});
  }
  return table;
}

}  // namespace jobmeter
