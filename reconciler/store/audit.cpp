#include "reconciler/store/audit.h"

#include <fmt/format.h>

#include "reconciler/store/events.h"
#include "reconciler/store/runs.h"

namespace jobmeter {
namespace {

constexpr std::size_t kMostFaults = 50;

Faults faults_from(const Database& database, const std::string& sql) {
  Faults faults;
  Query query(database, sql);
  for (std::string fault; faults.size() < kMostFaults && query.next(fault);)
    faults.push_back(fault);
  return faults;
}

}  // namespace

Faults audit_file(const Database& database) {
  try {
    return faults_from(database,
                       "SELECT 'the file is damaged: ' || integrity_check "
                       "FROM pragma_integrity_check WHERE integrity_check <> 'ok'");
  } catch (const SQLite::Exception& error) {
    return {fmt::format("the file is damaged: {}", error.what())};
  }
}

Faults audit_references(const Database& database) {
  return faults_from(database, R"(
      SELECT 'a reconcile is under way or was interrupted; run `jobmeter reconcile` and verify again'
        WHERE EXISTS (SELECT 1 FROM pending_job UNION ALL SELECT 1 FROM pending_day UNION ALL
                      SELECT 1 FROM pending_estimates UNION ALL SELECT 1 FROM pending_prices
                      UNION ALL SELECT 1 FROM pending_item)
      UNION ALL SELECT 'a figure belongs to no run' FROM figure
        WHERE run_id NOT IN (SELECT id FROM run)
      UNION ALL SELECT 'run ' || run_key || ' has no figures' FROM run
        WHERE id NOT IN (SELECT run_id FROM figure)
      UNION ALL SELECT 'a node record of a run, or its run, is gone' FROM run_record
        WHERE run_id NOT IN (SELECT id FROM run) OR record_id NOT IN (SELECT id FROM node_record)
      UNION ALL SELECT 'run ' || run_key || ' comes from no known file' FROM run
        WHERE source_id NOT IN (SELECT id FROM source)
      UNION ALL SELECT DISTINCT 'use of ' || item || ' on ' || date || ' comes from no known file'
        FROM (SELECT item, date, import_id FROM reading UNION ALL
              SELECT item, date, import_id FROM amount)
        WHERE import_id NOT IN (SELECT id FROM usage_import))");
}

Faults audit_runs(const Database& database) {
  Faults faults;
  Query query(
      database,
      select_runs("1", "run_key, end_date, (SELECT name FROM cluster WHERE id = cluster_id),"));
  StoredRun stored;
  const Run& run = stored.run;
  for (std::string key, date, cluster;
       faults.size() < kMostFaults && query.next(key, date, cluster);) {
    read_stored_run(query, stored);
    if (key != run_key(run, cluster) || date != database.calendar().day(run.end_time) ||
        (run.digest && run.digest != content_digest(run))) {
      faults.push_back(fmt::format("run {} is not as it was read from the log", key));
    }
  }
  return faults;
}

Faults audit_derived(Database& copy, const std::function<void()>& derive) {
  constexpr std::string_view kFigures =
      "run_key, end_time, ended_by, walltime_s, core_s, gpu_s, diagnosis, cput_s, cput_source, "
      "measured_cput_s, estimate_low_s, estimate_high_s, energy_j, flags, peak_memory_bytes, "
      "gpu_busy_s, threads_per_core, program, application, "
      "(SELECT printf('%s %s', needed_memory_bytes, spread_s) FROM figure JOIN run ON id = run_id "
      "WHERE run.run_key = runs.run_key)";
  copy.sql().exec(fmt::format(R"(
      CREATE TABLE stored_figures AS SELECT {} FROM runs;
      CREATE TABLE stored_days AS SELECT cluster_id, day,
        measured_runs + logged_runs + doubtful_runs + estimated_runs AS runs FROM day_summary)",
                              kFigures));
  for (const Cluster& cluster : copy.clusters()) EventTable(copy, cluster.id).mark_all();
  Faults faults = faults_from(copy, R"(
      SELECT 'runs that ended on ' || date(day * 86400, 'unixepoch') || ' (UTC) were added or removed'
      FROM stored_days AS d WHERE runs <> (SELECT count(*) FROM run WHERE cluster_id = d.cluster_id
        AND end_time >= day * 86400 AND end_time < (day + 1) * 86400))");
  derive();
  const Faults differing = faults_from(copy, fmt::format(R"(
      SELECT 'the figures of run ' || run_key || ' do not follow from its records' FROM (
        SELECT run_key FROM (SELECT {0} FROM runs EXCEPT SELECT * FROM stored_figures) UNION
        SELECT run_key FROM stored_figures WHERE run_key NOT IN (SELECT run_key FROM run)))",
                                                         kFigures));
  faults.insert(faults.end(), differing.begin(), differing.end());
  return faults;
}

}  // namespace jobmeter
