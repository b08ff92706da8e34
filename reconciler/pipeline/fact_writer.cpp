#include "reconciler/pipeline/fact_writer.h"

#include <fmt/format.h>

#include "parsers/pbs/record.h"
#include "parsers/text.h"
#include "reconciler/model/digest.h"

namespace jobmeter {
namespace {

// Wrapping changes a record's spaces, and nothing else.
std::int64_t digest_but_for_spaces(std::string text) {
  std::erase(text, ' ');
  return digest_of(text);
}

}  // namespace

// From the days' summaries where they are current, so that a daily run does not read every row.
std::int64_t count_runs(const Database& database) {
  const bool summaries_behind =
      Query(database, "SELECT 1 FROM pending_day").single<int>().has_value();
  if (summaries_behind) return *Query(database, "SELECT count(*) FROM run").single<std::int64_t>();
  const Tally tally = total_tally(database);
  return tally.measured_runs + tally.logged_runs + tally.estimated_runs + tally.doubtful_runs;
}

void forget_cluster_if_unused(Database& database, const Cluster& cluster) {
  for (const char* table : {"run", "event", "node_record", "odd_line"}) {
    Query any(database, fmt::format("SELECT 1 FROM {} WHERE cluster_id = ?", table));
    if (any.with(cluster.id).single<int>()) return;
  }
  database.transaction([&] {
    Query(database, "DELETE FROM source WHERE cluster_id = ?").run_with(cluster.id);
    Query(database, "DELETE FROM cluster WHERE id = ?").run_with(cluster.id);
  });
}

FactWriter::FactWriter(const Database& database, const Cluster& cluster)
    : cluster_id_(cluster.id),
      has_other_clusters_(database.clusters().size() > 1),
      sources_(database, cluster.id),
      runs_(database, cluster),
      node_records_(database, cluster.id),
      jobs_with_more_(database, cluster.id),
      mark_job_(database, "INSERT OR IGNORE INTO pending_job VALUES (?, ?)"),
      insert_event_(database, "INSERT OR IGNORE INTO event VALUES (?, ?, ?, ?, ?, ?)"),
      insert_odd_line_(database, "INSERT OR IGNORE INTO odd_line VALUES (?, ?, ?, ?, ?, ?, ?, ?)"),
      forget_torn_line_(database,
                        "DELETE FROM odd_line WHERE source_id = ?1 AND "
                        "line = (SELECT resume_line FROM source WHERE id = ?1)") {}

void FactWriter::write(const Batch& batch) {
  for (const std::int64_t source_id : batch.resumed) forget_torn_line_.run_with(source_id);
  write_runs(batch.runs);
  for (const Event& event : batch.events) write_event(event);
  for (const SpooledRecord& spooled : batch.records) {
    if (!node_records_.store(spooled)) continue;
    mark_job(spooled.record.job_id);
    ++node_records_added_;
  }
  for (const OddLine& line : batch.odd_lines) write_odd_line(line);
  for (const auto& [source_id, cursor] : batch.finished) sources_.save_cursor(source_id, cursor);
  if (batch.ends_transaction) runs_.save_days();
}

void FactWriter::write_runs(const std::vector<Run>& runs) {
  for (const Run& run : runs) {
    const auto other = has_other_clusters_ ? runs_.other_cluster_of(run) : std::nullopt;
    if (other) {
      throw WrongCluster(
          fmt::format("job {} is already stored under the cluster '{}'; is --cluster right?",
                      run.job_id, *other));
    }
    if (jobs_with_more_.may_include(job_number(run.job_id))) mark_job(run.job_id);
  }
  runs_.insert_all(runs, [&](const Run& run) { merge_run(run); });
}

void FactWriter::merge_run(const Run& run) {
  const StoredRun stored = runs_.find(run).value();
  if (stored.run.digest == run.digest) return;
  Run kept = outranks(run, stored.run) ? run : stored.run;
  if (contradict(run, stored.run)) kept.flags |= kConflict;
  if (kept == stored.run) return;
  runs_.replace(stored, kept);
  mark_job(run.job_id);
}

void FactWriter::write_event(const Event& event) {
  const std::string_view job_id = parse_record(event.text).value().id;
  const int added =
      insert_event_.run_with(cluster_id_, job_number(job_id), digest_but_for_spaces(event.text),
                             Blob{event.text}, event.location.source_id, event.location.line);
  if (added > 0) mark_job(job_id);
}

void FactWriter::write_odd_line(const OddLine& line) {
  const char* const verdict = line.verdict == OddLine::Verdict::kSuspect ? "suspect" : "rejected";
  insert_odd_line_.run_with(cluster_id_, digest_of(line.text), line.location.line,
                            line.location.source_id, line.column, verdict, valid_utf8(line.reason),
                            valid_utf8(line.text));
}

void FactWriter::mark_job(std::string_view job_id) {
  mark_job_.run_with(cluster_id_, job_number(job_id));
}

}  // namespace jobmeter
