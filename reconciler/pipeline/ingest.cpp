#include "reconciler/pipeline/ingest.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/messages.h"
#include "reconciler/pipeline/channel.h"
#include "reconciler/pipeline/fact_writer.h"
#include "reconciler/pipeline/progress.h"
#include "reconciler/pipeline/source_reader.h"

namespace jobmeter {
namespace {

constexpr std::size_t kBatchesAhead = 16;
constexpr std::int64_t kMostLineWarnings = 20;

void report(const Batch& batch, const std::vector<Source>& sources, ProgressBar& progress,
            IngestResult& result) {
  if (!batch.odd_lines.empty() || !batch.notices.empty()) progress.clear();
  for (const OddLine& line : batch.odd_lines) {
    const bool suspect = line.verdict == OddLine::Verdict::kSuspect;
    ++(suspect ? result.lines_suspect : result.lines_rejected);
    if (suspect || result.lines_rejected > kMostLineWarnings) continue;
    warn(fmt::format("{}:{}:{}: {}",
                     std::ranges::find(sources, line.location.source_id, &Source::id)->path,
                     line.location.line, line.column, line.reason));
  }
  for (const Notice& notice : batch.notices) {
    (notice.is_failure ? report_error : warn)(fmt::format("{}: {}", notice.path, notice.text));
    result.some_file_failed = result.some_file_failed || notice.is_failure;
  }
  progress.show(batch.file_bytes_read);
}

std::vector<Source> changed_sources(Database& database, const Cluster& cluster,
                                    const std::vector<NamedPath>& paths, bool rescan,
                                    IngestResult& result) {
  std::vector<Source> changed;
  SourceTable table(database, cluster.id);
  const auto sort_out = [&](Source& source) {
    table.look_up(source);
    if (rescan) source.cursor.reset();
    if (source.cursor && !source.file_state.empty() &&
        source.cursor->file_state == source.file_state && source.cursor->reader == kReaderVersion) {
      ++result.files_unchanged;
    } else {
      changed.push_back(std::move(source));
    }
  };
  database.transaction([&] {
    for (const std::string& failure : for_each_source(paths, database.path(), sort_out)) {
      report_error(failure);
      result.some_file_failed = true;
    }
  });
  return changed;
}

// Day by day, not host by host, so that the records of a job are stored on the same few pages.
void order_node_records_by_day(std::vector<Source>& sources) {
  const auto first = std::ranges::find(sources, Source::Kind::kNodeRecords, &Source::kind);
  std::ranges::sort(first, sources.end(), {}, [](const Source& source) {
    const std::string_view path = source.path;
    return std::pair(path.substr(path.rfind('/') + 1), path);
  });
}

void read_and_store(Database& database, const Cluster& cluster, const Schedulers& schedulers,
                    std::vector<Source> sources, IngestResult& result) {
  const LogFormat& format = *scheduler_named(schedulers, cluster.scheduler).log;
  order_node_records_by_day(sources);
  result.files_read = std::ssize(sources);
  if (sources.empty()) return;

  std::int64_t total_bytes = 0;
  for (const Source& source : sources) total_bytes += source.size;
  ProgressBar progress("Reading", total_bytes);
  FactWriter writer(database, cluster);
  Channel<Batch> batches(
      kBatchesAhead, [&](const auto& send) { read_sources(sources, cluster.name, format, send); });
  for (bool more = true; more;) {
    database.transaction([&] {
      while (const std::optional<Batch> batch = batches.receive()) {
        writer.write(*batch);
        report(*batch, sources, progress, result);
        if (batch->ends_transaction) return;
      }
      more = false;
    });
  }
  progress.clear();
  if (result.lines_rejected > kMostLineWarnings) {
    warn(fmt::format("{} more lines were rejected", result.lines_rejected - kMostLineWarnings));
  }
  result.node_records_added = writer.node_records_added();
}

}  // namespace

IngestResult ingest(Database& database, const Cluster& cluster, const Schedulers& schedulers,
                    const std::vector<NamedPath>& paths, bool rescan) {
  IngestResult result;
  read_and_store(database, cluster, schedulers,
                 changed_sources(database, cluster, paths, rescan, result), result);
  return result;
}

void ingest_outdated(Database& database, const Cluster& cluster, const Schedulers& schedulers) {
  SourceTable table(database, cluster.id);
  std::vector<Source> sources;
  for (const Source& outdated : table.outdated()) {
    if (auto source = remembered_file(outdated.path, outdated.kind)) {
      table.look_up(sources.emplace_back(std::move(*source)));
    }
  }
  IngestResult result;
  read_and_store(database, cluster, schedulers, std::move(sources), result);
}

}  // namespace jobmeter
