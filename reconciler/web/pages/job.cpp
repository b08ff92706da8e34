// One job, or an array.
#include <fmt/format.h>

#include <algorithm>

#include "parsers/values.h"
#include "reconciler/output/array_page.h"
#include "reconciler/output/job_page.h"
#include "reconciler/output/job_writers.h"
#include "reconciler/web/pages/forms.h"
#include "reconciler/web/pages/frame.h"
#include "reconciler/web/pages/handlers.h"

namespace jobmeter {
namespace {

constexpr std::int64_t kTasksOnAPage = 500;

// The one that was running at `at`, or else the latest.
const FoundJob& job_meant(const Request& request, const std::vector<FoundJob>& jobs) {
  const auto text = request.parameter("at");
  if (!text) return jobs.back();
  const auto time = parse_integer(*text);
  if (!time) throw HttpError(400, "'at' takes a time in seconds since 1970");
  // Slurm moves a job's start when its nodes have booted.
  return *std::ranges::min_element(jobs, {}, [&](const FoundJob& job) {
    return std::max({job.time.begin - std::max<std::int64_t>(*time, 0),
                     std::max<std::int64_t>(*time, 0) - job.time.end, std::int64_t{0}});
  });
}

Html other_jobs_section(const Request& request, const JobAnswer& answer, const FoundJob& shown) {
  std::vector<std::vector<Cell>> rows;
  for (const FoundJob& job : answer.jobs) {
    if (&job == &shown) continue;
    const CorrectedRun& first = job.first();
    rows.push_back(
        {Cell(request.database().calendar().date_time(job.time.begin))
             .linked_to(job_url(request, {request.names.at(0), first.cluster, job.time.begin})),
         first.cluster, first.run.user, first.run.job_name});
  }
  if (rows.empty()) return {};
  std::ranges::reverse(rows);
  return html_section(
      "others", "Other jobs with this id",
      html_table({"Started", {"cluster", answer.names_clusters ? "Cluster" : ""}, "User", "Name"},
                 rows));
}

Html tasks_section(const Request& request, const FoundJob& array) {
  const std::int64_t last_page = (std::ssize(array.tasks) + kTasksOnAPage - 1) / kTasksOnAPage;
  const std::int64_t page = page_parameter(request, last_page);
  const auto rest =
      std::span(array.tasks).subspan(static_cast<std::size_t>((page - 1) * kTasksOnAPage));
  PageTable table =
      task_table(rest.first(std::min<std::size_t>(rest.size(), kTasksOnAPage)), array);
  link_jobs(request, table);
  return html_section(
      "tasks", "Every run",
      list_pager(request, page, last_page, "tasks") + html_table(table.columns, table.rows));
}

}  // namespace

Response answer_job(const Request& request) {
  const Database& database = request.database();
  const std::string& id = request.names.at(0);
  const JobAnswer answer =
      look_up_job(database, request.site.schedulers, id, request.parameter("cluster"), request.now);
  if (answer.jobs.empty()) {
    const Caveats caveats = caveats_on_runs(database, kAllTime, "it may not be read yet");
    throw HttpError(404, fmt::format("there is no job {}{}", id,
                                     caveats.empty() ? "" : ", but " + caveats.front()));
  }
  const FoundJob& job = job_meant(request, answer.jobs);
  const CorrectedRun& first = job.first();
  JobPage page;
  Html tasks;
  if (job.is_array) {
    page = {array_section(job, answer, database.calendar())};
    for (PageTable& table : page.front().tables) link_jobs(request, table);
    tasks = tasks_section(request, job);
  } else {
    refuse_parameters(request, {"page"}, "a job that is no array");
    page = job_page(job, answer, database.calendar());
  }
  const std::string number(submission_number(first.run.job_id));
  const bool is_lone_part =
      !job.is_array && job_number(id) != number && first.run.job_id.starts_with(number + '+');
  Html& links = page.front().job_links;
  if (is_lone_part || (!job.is_array && is_task(first.run.job_id))) {
    links = html("<p>{}</p>",
                 html_link(job_url(request, {number, first.cluster, job.time.begin}),
                           (is_lone_part ? "All parts of job " : "All of array ") + number));
  }
  if (answer.jobs.size() > 1)
    links += html("<p>{}</p>", html_link("#others", "Other jobs with this id"));
  const std::string title = (job.is_array ? "Array " : "Job ") + id;
  return framed_page(
      request, "/jobs", title,
      html_caveats(job.is_array ? caveats_on_runs(database, job.time, "tasks may be missing")
                                : Caveats()) +
          html_job(page, title) + other_jobs_section(request, answer, job) + tasks);
}

}  // namespace jobmeter
