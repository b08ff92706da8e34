#include "reconciler/schedulers/slurm/sacct.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <random>
#include <stdexcept>
#include <vector>

#include "common/run_program.h"
#include "parsers/slurm/values.h"
#include "reconciler/schedulers/slurm/export_check.h"

namespace jobmeter {
namespace {

// No user can know it in advance, so no name can pose as a field or a row.
std::string fresh_delimiter() {
  std::random_device random;
  return fmt::format("|{:08x}{:08x}|", random(), random());
}

std::string sacct_time(std::int64_t time) {
  return Calendar("UTC").date_time(time).replace(10, 1, "T");
}

// Adds its output to the file. Without --state it gives the jobs that are running too.
void ask_sacct(Period period, std::vector<std::string> options, const std::string& path) {
  constexpr unsigned kTimeoutS = 900;
  options.insert(
      options.begin(),
      {"sh", "-c", R"(TZ=UTC SLURM_TIME_FORMAT=%s SLURM_BITSTR_LEN=0 exec sacct "$@" >>"$0")", path,
       "--allusers", "--duplicates", "--parsable2", "--noconvert",
       "--starttime=" + sacct_time(period.begin), "--endtime=" + sacct_time(period.end),
       fmt::format("--format={}", kSacctFields)});
  ProgramResult result = run_program(options, {.timeout_s = kTimeoutS});
  if (result.status == 0 && result.output.find("error:") == std::string::npos) return;
  result.output.erase(result.output.find_last_not_of('\n') + 1);
  throw std::runtime_error(fmt::format("it ended with status {}: {}", result.status,
                                       result.output.substr(result.output.rfind('\n') + 1)));
}

struct JobSpan {
  std::string id;
  Period period;
};

// The jobs in the file that have ended, and did not lie wholly inside the period.
std::vector<JobSpan> jobs_reaching_beyond(Period period, const std::string& path) {
  std::vector<JobSpan> jobs;
  RowJoiner joiner(std::nullopt, [&](const ExportEntry& entry) {
    if (!entry.row) return;
    const auto id = parse_slurm_job_id((*entry.row)[Field::kJobId]);
    const auto start = parse_integer((*entry.row)[Field::kStart]);
    const auto end = parse_integer((*entry.row)[Field::kEnd]);
    if (!id || !id->step.empty() || id->is_task_list || start <= 0 || end < start ||
        end >= kLatestTime)
      return;
    if (*start <= period.begin || *end >= period.end)
      jobs.push_back({std::string(id->job), {*start - 1, *end + 1}});
  });
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) joiner.add({line});
  joiner.finish();
  return jobs;
}

}  // namespace

void run_sacct(Period period, const std::string& cluster, const std::string& path) {
  constexpr std::size_t kJobsAtOnce = 1000;
  std::vector<std::string> options = {"--delimiter=" + fresh_delimiter()};
  if (!cluster.empty()) options.push_back("--clusters=" + cluster);
  std::filesystem::remove(path);
  ask_sacct(period, options, path);

  // sacct leaves out the steps that lie outside the period, and their CPU time with them. So those
  // jobs are asked for again, whole. Of two rows for a run, the higher CPU time stands.
  const std::vector<JobSpan> jobs = jobs_reaching_beyond(period, path);
  options.emplace_back();
  for (std::size_t first = 0; first < jobs.size(); first += kJobsAtOnce) {
    Period whole = jobs[first].period;
    std::vector<std::string_view> ids;
    for (std::size_t i = first; i < std::min(first + kJobsAtOnce, jobs.size()); ++i) {
      whole = {std::min(whole.begin, jobs[i].period.begin),
               std::max(whole.end, jobs[i].period.end)};
      ids.push_back(jobs[i].id);
    }
    options.back() = fmt::format("--jobs={}", fmt::join(ids, ","));
    ask_sacct(whole, options, path);
  }
}

}  // namespace jobmeter
