#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "reconciler/output/array_page.h"
#include "reconciler/output/job_page.h"
#include "reconciler/output/job_writers.h"
#include "reconciler/web/pages/frame.h"
#include "reconciler/web/pages/handlers.h"

namespace jobmeter {
namespace {

// A link for each task takes the place of the last note, which says what to type.
void link_tasks(const Request& request, PageSection& section) {
  for (PageTable& table : section.tables) {
    if (!table.columns.front().name.ends_with("task")) continue;
    for (std::vector<Cell>& row : table.rows)
      row[0].link = job_url(request, row[0].value, request.parameter("cluster").value_or(""));
  }
  section.notes.pop_back();
  // What stands out comes before the long list.
  section.summary = {{"Runs", std::to_string(section.tables.front().rows.size())}};
  for (const std::string& note : std::exchange(section.notes, {}))
    section.summary.push_back({"Walltime", note});
  std::rotate(section.tables.begin(), section.tables.begin() + 1, section.tables.end());
}

}  // namespace

Response answer_job(const Request& request) {
  const Database& database = request.database();
  const std::string& id = request.names.at(0);
  const std::vector<CorrectedRun> runs =
      look_up_job(database, request.site.schedulers, id, request.parameter("cluster"), request.now);
  if (runs.empty()) throw HttpError(404, fmt::format("there is no job {}", id));
  JobPage page;
  if (std::ranges::any_of(runs, [&](const CorrectedRun& one) { return is_task_of(id, one.run); })) {
    page = array_page(runs);
    link_tasks(request, page.front());
  } else {
    page = job_page(runs, database.calendar(), costs_of_runs(database, runs));
  }
  // A user has no use for paths on the server.
  for (PageSection& section : page) {
    std::erase_if(section.details, [&](const SummaryLine& line) {
      return line.label == kSourceLabel && !request.scope().is_administrator;
    });
  }
  return framed_page(request, "/jobs", "Job " + id, html_job(page, "Job " + id));
}

}  // namespace jobmeter
