#include "reconciler/pipeline/fact_writer.h"

#include <fmt/format.h>

#include "reconciler/figures/corrected_figures.h"
#include "reconciler/figures/versions.h"

namespace jobmeter {

FactWriter::FactWriter(Database& database, const Cluster& cluster)
    : database_(database),
      cluster_(cluster),
      has_other_clusters_(database.clusters().size() > 1),
      sources_(database, cluster.id),
      runs_(database, cluster),
      jobs_(database, cluster.id),
      node_records_(database, cluster.id),
      jobs_with_more_(database, cluster.id) {}

void FactWriter::write(const Batch& batch) {
  for (const std::int64_t source_id : batch.resumed) sources_.forget_torn_line(source_id);
  write_runs(batch.runs);
  for (const Event& event : batch.events) {
    if (jobs_.insert(event)) jobs_.mark(event.job_id);
  }
  for (const SpooledRecord& spooled : batch.records) write_node_record(spooled);
  for (const OddLine& line : batch.odd_lines) sources_.add_odd_line(line);
  for (const auto& [source_id, cursor] : batch.finished) sources_.save_cursor(source_id, cursor);
  if (batch.ends_transaction) runs_.save_days();
}

void FactWriter::write_runs(const std::vector<Run>& runs) {
  std::vector<Figures> figures;
  figures.reserve(runs.size());
  for (const Run& run : runs) {
    const auto other = has_other_clusters_ ? runs_.table().other_cluster_of(run) : std::nullopt;
    if (other) {
      throw WrongCluster(
          fmt::format("job {} is already stored under the cluster '{}'; is --cluster right?",
                      run.job_id, *other));
    }
    if (jobs_with_more_.may_include(job_number(run.job_id))) jobs_.mark(run.job_id);
    figures.push_back(figures_of(run, cluster_));
  }
  const std::vector<std::int64_t> ids = runs_.add(runs, figures);
  for (std::size_t i = 0; i < runs.size(); ++i) {
    if (ids[i] == 0) merge_run(runs[i]);
  }
}

void FactWriter::merge_run(const Run& run) {
  const StoredRun stored = runs_.table().find(run).value();
  const Run kept = merged(stored.run, run);
  if (kept == stored.run) return;
  if (stored.run.digest && kept.reader > stored.run.reader)
    database_.set_setting(kUpgradeSetting, "1");
  // Its measurement stays until the job is matched again.
  runs_.replace(stored, kept, stored.figures);
  jobs_.mark(run.job_id);
}

void FactWriter::write_node_record(const SpooledRecord& spooled) {
  if (!node_records_.insert(spooled)) {
    if (!supersedes(spooled.record, node_records_.rival_of(spooled.record))) return;
    node_records_.replace_rival(spooled);
  }
  jobs_.mark(spooled.record.job_id);
  ++node_records_added_;
}

}  // namespace jobmeter
