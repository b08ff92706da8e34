#include "reconciler/loading/ingest.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "common/messages.h"
#include "reconciler/loading/derive_jobs.h"
#include "reconciler/loading/early_matching.h"
#include "reconciler/loading/fact_eraser.h"
#include "reconciler/loading/fact_writer.h"
#include "reconciler/loading/forgetting.h"
#include "reconciler/loading/progress.h"
#include "reconciler/model/work_sizes.h"
#include "reconciler/reading/channel.h"
#include "reconciler/reading/source_reader.h"
#include "reconciler/store/listed_hosts.h"
#include "reconciler/store/sqlite/checkpointer.h"

namespace jobmeter {
namespace {

constexpr std::size_t kBatchesAhead = 16;  // Enough for the reader to go on during a commit.
constexpr std::int64_t kMostLineWarnings = 20;

struct Work {
  void add(Source source) {
    source.kind == Source::Kind::kLog ? logs.push_back(std::move(source))
                                      : records.add(std::move(source));
  }

  std::vector<Source> logs;
  RecordFiles records;
  Input* opened = nullptr;
  FolderNotes notes;  // As they will be once all is read.
};

void report(const Batch& batch, const SourceTable& sources, Work& work, ProgressBar& progress,
            IngestResult& result) {
  if (!batch.odd_lines.empty() || !batch.remarks.empty()) progress.clear();
  for (const OddLine& line : batch.odd_lines) {
    const bool suspect = line.verdict == OddLine::Verdict::kSuspect;
    ++(suspect ? result.lines_suspect : result.lines_rejected);
    if (suspect || result.lines_rejected > kMostLineWarnings) continue;
    warn(fmt::format("{}:{}:{}: {}", sources.path_of(line.location.source_id), line.location.line,
                     line.column, line.reason));
  }
  for (const FileRemark& remark : batch.remarks) {
    if (remark.kind == FileRemark::Kind::kOtherCluster) {
      result.left_out.push_back(*std::ranges::find(work.logs, remark.source_id, &Source::id));
      result.left_out.back().logged_cluster = remark.text;
      continue;
    }
    const bool failed = remark.kind == FileRemark::Kind::kFailure;
    const std::string path = sources.path_of(remark.source_id);
    if (failed) work.notes.erase(std::filesystem::path(path).parent_path());
    const std::string text = fmt::format("{}: {}", path, remark.text);
    if (result.warnings.insert(text).second) (failed ? report_error : warn)(text);
    result.some_file_failed = result.some_file_failed || failed;
  }
  std::ranges::copy(batch.clock_readings, std::back_inserter(result.clock_readings));
  progress.show(batch.file_bytes_read);
}

Work changed_sources(Database& database, const Cluster& cluster, ToRead& reading,
                     IngestResult& result) {
  Work changed{.opened = reading.opened};
  SourceTable table(database, cluster.id);
  if (!reading.rescan && !reading.paths.empty()) changed.notes = table.folder_notes();
  const auto sort_out = [&](Source& source) {
    table.look_up(source);
    if (reading.rescan) source.cursor.reset();
    if (source.cursor && !source.file_state.empty() &&
        source.cursor->file_state == source.file_state && source.cursor->reader == kReaderVersion) {
      ++result.files_unchanged;
    } else {
      changed.add(std::move(source));
    }
  };
  database.transaction([&] {
    std::ranges::for_each(reading.logs, sort_out);
    const FoundSources found =
        for_each_source(reading.paths, database.path(), sort_out, &changed.notes);
    changed.records.give_ids(
        [&](const std::string& path) { return table.add(path, Source::Kind::kNodeRecords); });
    result.files_unchanged += found.noted_count;
    for (const std::string& failure : found.failures) {
      report_error(failure);
      result.some_file_failed = true;
    }
  });
  return changed;
}

void read_all(const Work& work, const Cluster& cluster, const LogFormat& format,
              const HandOn& hand_on) {
  const auto logs = [&](const HandOn& send) {
    read_logs(work.logs, work.opened, cluster, format, send);
  };
  if (work.records.count() == 0) return logs(hand_on);
  Channel<Batch> record_batches(kBatchesAhead, [&](const HandOn& send) {
    read_record_files(work.records, cluster, format, send);
  });
  match_early(logs, record_batches, with_rules(cluster, format), hand_on);
}

std::vector<CopyDifference> read_and_store(Database& database, const Cluster& stored,
                                           const Schedulers& schedulers, Work& work,
                                           IngestResult& result) {
  const LogFormat& format = *scheduler_named(schedulers, stored.scheduler).log;
  result.files_read += std::ssize(work.logs) + work.records.count();
  if (work.logs.empty() && work.records.count() == 0) return {};

  const Cluster cluster = with_listed_hosts(database, stored);
  std::int64_t total_bytes = work.records.bytes();
  for (const Source& source : work.logs) total_bytes += source.size;
  ProgressBar progress("Reading", total_bytes);
  SourceTable sources(database, cluster.id);
  const std::int64_t warned_of = std::max(result.lines_rejected, kMostLineWarnings);
  CopyCheck copies(database, cluster.id, format.traits().only_grows);
  const FactEraser eraser(database);
  FactWriter writer(database, cluster, format, copies);
  Channel<Batch> batches(kBatchesAhead,
                         [&](const HandOn& send) { read_all(work, cluster, format, send); });
  const auto write_transaction = [&](bool& more) {
    for (std::size_t items = 0; items < work_sizes().items_per_transaction;) {
      std::optional<Batch> batch = batches.receive();
      more = batch.has_value();
      if (!more) break;
      eraser.erase_in(*batch);
      writer.write(*batch);
      report(*batch, sources, work, progress, result);
      items += batch->size();
    }
    writer.finish_transaction();
  };
  {
    Checkpointer checkpointer(database);
    for (bool more = true; more;) checkpointer.transaction([&] { write_transaction(more); });
  }
  progress.clear();
  if (result.lines_rejected > warned_of) {
    warn(fmt::format("{} more lines were rejected", result.lines_rejected - warned_of));
  }
  result.node_records_added += writer.node_records_added();
  derive_jobs(database, cluster, format);
  std::vector<CopyDifference> differences;
  database.transaction([&] {
    differences = copies.finish();
    sources.forget_mended_rejects();
  });
  return differences;
}

}  // namespace

void ingest(Database& database, const Cluster& cluster, const Schedulers& schedulers,
            ToRead reading, IngestResult& result) {
  Work work = changed_sources(database, cluster, reading, result);
  const auto differences = read_and_store(database, cluster, schedulers, work, result);
  database.transaction([&] { SourceTable(database, cluster.id).save(work.notes); });
  warn_of_differences(database, schedulers, differences);
}

void ingest_again(Database& database, const Cluster& cluster, const Schedulers& schedulers,
                  const std::vector<Source>& known) {
  SourceTable table(database, cluster.id);
  std::vector<Source> sources;
  std::set<std::string_view> seen;
  for (const Source& file : known) {
    auto source =
        seen.insert(file.path).second ? remembered_file(file.path, file.kind) : std::nullopt;
    if (source) table.look_up(*source);
    if (source && source->cursor) sources.push_back(std::move(*source));
  }
  ingest_as_given(database, cluster, schedulers, std::move(sources));
}

void ingest_as_given(Database& database, const Cluster& cluster, const Schedulers& schedulers,
                     std::vector<Source> sources) {
  Work work;
  for (Source& source : sources) work.add(std::move(source));
  IngestResult result;
  for (const auto& difference : read_and_store(database, cluster, schedulers, work, result))
    warn(difference.sentence());
}

}  // namespace jobmeter
