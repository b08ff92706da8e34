#include "reconciler/store/running_jobs.h"

#include "reconciler/store/sqlite/query.h"

namespace jobmeter {

std::vector<UnendedJob> unended_jobs(const Database& database) {
  std::vector<UnendedJob> jobs;
  Query query(database, R"(
      SELECT cluster_id, job_id, start_time, due_time FROM running_run
      ORDER BY start_time, job_id)");
  for (UnendedJob job; query.next(job.cluster_id, job.job_id, job.start_time, job.due_time);)
    jobs.push_back(job);
  return jobs;
}

}  // namespace jobmeter
