#include "reconciler/loading/fact_writer.h"

#include <fmt/format.h>

#include "parsers/text.h"
#include "parsers/values.h"
#include "reconciler/figures/corrected_figures.h"
#include "reconciler/figures/matching.h"
#include "reconciler/figures/versions.h"
#include "reconciler/model/prefetch.h"
#include "reconciler/model/record_details.h"
#include "reconciler/store/pruned_records.h"

namespace jobmeter {

FactWriter::FactWriter(Database& database, const Cluster& cluster, const LogFormat& format,
                       CopyCheck& copies)
    : database_(database),
      cluster_(with_rules(cluster, format)),
      format_(format),
      copies_(copies),
      has_other_clusters_(database.clusters().size() > 1),
      runs_may_be_joined_(!format.traits().only_grows),
      pruned_before_ms_(database.number_setting(kPrunedBeforeSetting) * 1000),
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
  const std::vector<std::int64_t> run_ids = write_runs(batch);
  for (const Event& event : batch.events) write_event(event);
  write_node_records(batch, run_ids);
  for (const OddLine& line : batch.odd_lines) {
    sources_.add_odd_line(line);
    if (line.verdict == OddLine::Verdict::kRejected) copies_.rejected(line.location);
  }
  for (const FileRemark& remark : batch.remarks) {
    if (remark.kind >= FileRemark::Kind::kPassedOver)
      sources_.set_trouble(remark.source_id, valid_utf8(remark.text));
  }
  for (const auto& [source_id, cursor] : batch.finished) {
    sources_.save_cursor(source_id, cursor);
    copies_.finished(source_id);
  }
}

std::vector<std::int64_t> FactWriter::write_runs(const Batch& batch) {
  const std::vector<Run>& runs = batch.runs;
  has_matched_early_ = has_matched_early_ || !batch.matches.empty();
  auto match = batch.matches.begin();
  std::vector<Figures> figures;
  figures.reserve(runs.size());
  for (const Run& run : runs) {
    prefetch_beyond(runs, figures.size());
    const auto other = has_other_clusters_ ? runs_.table().other_cluster_of(run) : std::nullopt;
    if (other) {
      throw WrongCluster(
          fmt::format("job {} is already stored under the cluster '{}'; is --cluster right?",
                      run.job_id, *other));
    }
    if (jobs_with_more_.may_include(job_number(id_on_nodes(run)))) jobs_.mark(id_on_nodes(run));
    if (is_pseudonym(run.user)) {  // Its records still have names, and its day needs its marks.
      jobs_.mark(id_on_nodes(run));
      runs_.mark_day_of(run);
    }
    const bool is_matched = match != batch.matches.end() && match->run == figures.size();
    figures.push_back(is_matched ? match++->figures : figures_of(run, cluster_));
  }
  std::vector<std::int64_t> ids = runs_.add(runs, figures);
  for (std::size_t i = 0; i < runs.size(); ++i) {
    if (ids[i] == 0) {
      merge_run(runs[i]);
      continue;
    }
    copies_.added(FactKind::kRun, runs[i].location);
    if (has_company(runs[i], ids[i])) jobs_.mark(id_on_nodes(runs[i]));
  }
  return ids;
}

// Records that were given to one run of a job may belong to another, and two of its rows may be one
// run. An export without raw ids knows the job by its other id.
bool FactWriter::has_company(const Run& run, std::int64_t id) {
  const auto has_other_run = [&](std::string_view number) {
    return (has_matched_early_ || runs_may_be_joined_) &&
           runs_.table().job_has_run_beside(number, id);
  };
  const bool by_other_id = !run.job_id_raw.empty() &&
                           (has_other_run(run.job_id) || jobs_with_more_.may_include(run.job_id));
  return has_other_run(job_number(id_on_nodes(run))) || by_other_id ||
         (runs_may_be_joined_ && run.job_id_raw.empty() && !parse_integer(run.job_id) &&
          runs_.table().raw_id_of(run.job_id));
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

void FactWriter::write_node_records(const Batch& batch, const std::vector<std::int64_t>& run_ids) {
  if (batch.records.empty()) return;
  std::vector<std::int64_t> run_of(batch.records.size());  // Where that is new, and matched.
  for (const EarlyMatch& match : batch.matches)
    std::ranges::fill(std::span(run_of).subspan(match.first_record, match.record_count),
                      run_ids[match.run]);
  const std::vector<std::int64_t> ids = node_records_.insert(batch.records);
  std::vector<RecordLink> links;
  for (std::size_t i = 0; i < ids.size(); ++i) {
    const auto& [record, location, unused] = *batch.records[i];
    if (ids[i] != 0 && !is_running_total(record)) copies_.added(FactKind::kNodeRecord, location);
    const bool is_stored = ids[i] != 0 || replace_if_better(*batch.records[i]);
    if (is_stored) ++node_records_added_;
    if (ids[i] != 0 && run_of[i] != 0) {
      links.push_back({run_of[i], ids[i]});
    } else if (is_stored || run_of[i] != 0) {
      jobs_.mark(record.job_id);
    }
  }
  node_records_.add_links(links);
}

bool FactWriter::replace_if_better(const SpooledRecord& spooled) {
  const auto& [record, location, id] = spooled;
  SpooledRecord rival = node_records_.rival_of(record);
  if (record.closed_ms < pruned_before_ms_ && without_details(record) == rival.record)
    rival.record = record;
  if (is_pseudonym(rival.record.user) &&
      std::tie(record.cpu_usec, record.closed_ms, record.closed_by) ==
          std::tie(rival.record.cpu_usec, rival.record.closed_ms, rival.record.closed_by))
    rival.record = record;
  if (!is_running_total(record) && !is_running_total(rival.record)) {
    copies_.repeated(FactKind::kNodeRecord, location, {rival.id, rival.location});
    // A node may close a run twice, on different lines, if it was stopped in between.
    if (location.line == rival.location.line && contradicts(record, rival.record)) {
      copies_.contradicted(record.job_id, location, rival.location);
    }
  }
  if (!supersedes(record, rival.record)) return false;
  node_records_.replace_rival(spooled);
  return true;
}

}  // namespace jobmeter
