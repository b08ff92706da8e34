#include "reconciler/store/job_table.h"

namespace jobmeter {

JobTable::JobTable(const Database& database, const Cluster& cluster)
    : database_(database),
      cluster_id_(cluster.id),
      runs_(database, cluster),
      node_records_(database, cluster.id),
      events_(database,
              "SELECT rowid, text, source_id, line FROM event "
              "WHERE cluster_id = ? AND job_number = ?"),
      delete_event_(database, "DELETE FROM event WHERE rowid = ?"),
      write_measurement_(
          database,
          "INSERT OR REPLACE INTO measurement VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"),
      delete_measurement_(database, "DELETE FROM measurement WHERE run_id = ?"),
      delete_estimate_(database, "DELETE FROM estimate WHERE run_id = ?") {}

std::int64_t JobTable::pending_count() const {
  Query count(database_, "SELECT count(*) FROM pending_job WHERE cluster_id = ?");
  return *count.with(cluster_id_).single<std::int64_t>();
}

std::vector<std::string> JobTable::take_pending(int most) {
  std::vector<std::string> numbers;
  Query first(
      database_,
      "SELECT job_number FROM pending_job WHERE cluster_id = ? ORDER BY job_number LIMIT ?");
  first.with(cluster_id_, most);
  for (std::string number; first.next(number);) numbers.push_back(number);
  if (!numbers.empty()) {
    Query(database_, "DELETE FROM pending_job WHERE cluster_id = ? AND job_number <= ?")
        .run_with(cluster_id_, numbers.back());
  }
  return numbers;
}

StoredJob JobTable::load(const std::string& job_number) {
  StoredJob job{.runs = runs_.of_job(job_number), .records = node_records_.of_job(job_number)};
  events_.with(cluster_id_, job_number);
  for (std::int64_t id = 0; events_.next(id);) {
    Event& event = job.events.emplace_back();
    events_.read(event.text, event.location.source_id, event.location.line);
    job.event_ids.push_back(id);
  }
  return job;
}

void JobTable::save(const StoredJob& job, const std::vector<MatchedRun>& runs,
                    const std::vector<std::size_t>& spent_events) {
  StoredRuns unclaimed;
  for (const StoredRun& stored : job.runs) unclaimed.emplace(identity_of(stored.run), &stored);
  std::vector<std::optional<std::int64_t>> run_of_record(job.records.size());
  for (const MatchedRun& match : runs) {
    const std::int64_t run_id = save_run(unclaimed, match.run);
    if (!job.records.empty()) save_measurement(run_id, match);
    for (const SpooledRecord* spooled : match.records) {
      run_of_record[static_cast<std::size_t>(spooled - job.records.data())] = run_id;
    }
  }
  for (const auto& [identity, stored] : unclaimed) runs_.remove(*stored);
  for (std::size_t i = 0; i < job.records.size(); ++i) {
    node_records_.assign(job.records[i], run_of_record[i]);
  }
  for (const std::size_t index : spent_events) delete_event_.run_with(job.event_ids[index]);
}

std::int64_t JobTable::save_run(StoredRuns& unclaimed, const Run& run) {
  const auto found = unclaimed.find(identity_of(run));
  if (found == unclaimed.end()) return runs_.insert(run).value();
  const StoredRun& stored = *found->second;
  unclaimed.erase(found);
  if (stored.run != run) runs_.replace(stored, run);
  return stored.id;
}

void JobTable::save_measurement(std::int64_t run_id, const MatchedRun& match) {
  const std::optional<Measurement> measured = measure(match);
  if (!measured) {
    if (delete_measurement_.run_with(run_id) > 0) runs_.mark_day_of(match.run);
    return;
  }
  write_measurement_.with(run_id, measured->measured_cput_s, measured->ambiguous_cput_s,
                          measured->measured_node_count, measured->cput_s, measured->cput_source,
                          measured->flags);
  if (const auto& energy = measured->energy) {
    write_measurement_.also(energy->joules, energy->source, energy->meter, energy->scope,
                            energy->sharing);
  } else {
    write_measurement_.also(std::nullopt, std::nullopt, std::nullopt, std::nullopt, std::nullopt);
  }
  write_measurement_.run();
  if (measured->cput_s) delete_estimate_.run_with(run_id);
  runs_.mark_day_of(match.run);
}

}  // namespace jobmeter
