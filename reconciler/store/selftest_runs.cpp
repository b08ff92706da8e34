#include "reconciler/store/selftest_runs.h"

#include "reconciler/store/sqlite/query.h"

namespace jobmeter {

std::map<std::string, selftest::Accounted> load_evidence(const Database& database) {
  Query runs(database, R"(
      SELECT runs.job_id, logged_cput_s, sum(cpu_usec), cput_source,
             group_concat(host || ': ' || nullif(run_nodes.gaps, ''), '; ')
      FROM runs LEFT JOIN run_nodes USING (run_key)
      WHERE ended_by = 'E' GROUP BY run_key ORDER BY runs.start_time)");
  std::map<std::string, selftest::Accounted> by_job;
  std::string job_id;
  selftest::Accounted run;
  while (runs.next(job_id, run.logged_s, run.measured_usec, run.source, run.gaps)) {
    by_job[job_id] = run;
  }
  return by_job;
}

}  // namespace jobmeter
