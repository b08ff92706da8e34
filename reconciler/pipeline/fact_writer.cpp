#include "reconciler/pipeline/fact_writer.h"

#include <fmt/format.h>

#include "parsers/text.h"
#include "reconciler/figures/corrected_figures.h"
#include "reconciler/figures/matching.h"
#include "reconciler/figures/versions.h"

namespace jobmeter {

FactWriter::FactWriter(Database& database, const Cluster& cluster, const LogFormat& format,
                       CopyCheck& copies)
    : database_(database),
      cluster_(with_rules(cluster, format)),
      format_(format),
      copies_(copies),
      has_other_clusters_(database.clusters().size() > 1),
      sources_(database, cluster.id),
      runs_(database, cluster),
      jobs_(database, cluster.id),
      node_records_(database, cluster.id),
      jobs_with_more_(database, cluster.id) {}

void FactWriter::write(const Batch& batch) {
  for (const std::int64_t source_id : batch.resumed) sources_.forget_torn_line(source_id);
  for (const std::int64_t source_id : batch.restarted) {
    sources_.forget_odd_lines(source_id);
    copies_.restarted(source_id);
  }
  write_runs(batch.runs);
  for (const Event& event : batch.events) write_event(event);
  for (const SpooledRecord& spooled : batch.records) write_node_record(spooled);
  for (const OddLine& line : batch.odd_lines) {
    sources_.add_odd_line(line);
    if (line.verdict == OddLine::Verdict::kRejected) copies_.rejected(line.location);
  }
  for (const Notice& notice : batch.notices) {
    if (notice.kind >= Notice::Kind::kPassedOver)
      sources_.set_trouble(notice.source_id, valid_utf8(notice.text));
  }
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
    if (jobs_with_more_.may_include(job_number(id_on_nodes(run)))) jobs_.mark(id_on_nodes(run));
    figures.push_back(figures_of(run, cluster_));
  }
  const std::vector<std::int64_t> ids = runs_.add(runs, figures);
  for (std::size_t i = 0; i < runs.size(); ++i) {
    ids[i] == 0 ? merge_run(runs[i]) : copies_.added(FactKind::kRun, runs[i].location);
  }
}

void FactWriter::merge_run(const Run& run) {
  const StoredRun stored = runs_.table().find(run).value();
  const Location before = stored.run.location;
  if (stored.run.digest) {
    copies_.repeated(FactKind::kRun, run.location, {stored.id, before});
  } else {
    copies_.added(FactKind::kRun, run.location);
  }
  const auto [kept, verdict] = format_.merge(stored.run, run);
  if (verdict == MergedRun::Verdict::kConflict) {
    for (const Location& version : {run.location, before})
      runs_.table().note_conflict(stored.id, version.source_id);
  }
  if (verdict != MergedRun::Verdict::kAgree) copies_.contradicted(run.job_id, run.location, before);
  if (kept == stored.run) return;
  if (stored.run.digest && kept.reader > stored.run.reader)
    database_.set_setting(kUpgradeSetting, "1");
  // Its measurement stays until the job is matched again.
  runs_.replace(stored, kept, stored.figures);
  jobs_.mark(id_on_nodes(kept));
}

void FactWriter::write_event(const Event& event) {
  if (!jobs_.insert(event))
    return copies_.repeated(FactKind::kEvent, event.location, jobs_.place_of(event));
  copies_.added(FactKind::kEvent, event.location);
  jobs_.mark(event.job_id);
}

void FactWriter::write_node_record(const SpooledRecord& spooled) {
  const auto& [record, location, id] = spooled;
  if (node_records_.insert(spooled)) {
    if (!is_running_total(record)) copies_.added(FactKind::kNodeRecord, location);
  } else {
    const SpooledRecord rival = node_records_.rival_of(record);
    if (!is_running_total(record) && !is_running_total(rival.record)) {
      copies_.repeated(FactKind::kNodeRecord, location, {rival.id, rival.location});
      // A node may close a run twice, on different lines, if it was stopped in between.
      if (record != rival.record && location.line == rival.location.line) {
        copies_.contradicted(record.job_id, location, rival.location);
      }
    }
    if (!supersedes(record, rival.record)) return;
    node_records_.replace_rival(spooled);
  }
  jobs_.mark(spooled.record.job_id);
  ++node_records_added_;
}

}  // namespace jobmeter
