#include "reconciler/pipeline/ingest.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "common/messages.h"
#include "reconciler/pipeline/channel.h"
#include "reconciler/pipeline/derive_jobs.h"
#include "reconciler/pipeline/fact_writer.h"
#include "reconciler/pipeline/progress.h"
#include "reconciler/pipeline/source_reader.h"

namespace jobmeter {
namespace {

constexpr std::size_t kBatchesAhead = 96;  // Enough for the reader to go on during a commit.
constexpr std::int64_t kMostLineWarnings = 20;

void report(const Batch& batch, const std::vector<Source>& sources, ProgressBar& progress,
            IngestResult& result) {
  if (!batch.odd_lines.empty() || !batch.notices.empty()) progress.clear();
  const auto path_of = [&](std::int64_t id) {
    return std::ranges::find(sources, id, &Source::id)->path;
  };
  for (const OddLine& line : batch.odd_lines) {
    const bool suspect = line.verdict == OddLine::Verdict::kSuspect;
    ++(suspect ? result.lines_suspect : result.lines_rejected);
    if (suspect || result.lines_rejected > kMostLineWarnings) continue;
    warn(fmt::format("{}:{}:{}: {}", path_of(line.location.source_id), line.location.line,
                     line.column, line.reason));
  }
  for (const Notice& notice : batch.notices) {
    if (notice.kind == Notice::Kind::kOtherCluster) {
      result.left_out.push_back(*std::ranges::find(sources, notice.source_id, &Source::id));
      result.left_out.back().logged_cluster = notice.text;
      continue;
    }
    const bool failed = notice.kind == Notice::Kind::kFailure;
    const std::string text = fmt::format("{}: {}", path_of(notice.source_id), notice.text);
    if (result.warnings.insert(text).second) (failed ? report_error : warn)(text);
    result.some_file_failed = result.some_file_failed || failed;
  }
  std::ranges::copy(batch.clock_readings, std::back_inserter(result.clock_readings));
  progress.show(batch.file_bytes_read);
}

std::vector<Source> changed_sources(Database& database, const Cluster& cluster, Reading& reading,
                                    IngestResult& result) {
  std::vector<Source> changed;
  SourceTable table(database, cluster.id);
  const auto sort_out = [&](Source& source) {
    table.look_up(source);
    if (reading.rescan) source.cursor.reset();
    if (source.cursor && !source.file_state.empty() &&
        source.cursor->file_state == source.file_state && source.cursor->reader == kReaderVersion) {
      ++result.files_unchanged;
    } else {
      changed.push_back(std::move(source));
    }
  };
  database.transaction([&] {
    std::ranges::for_each(reading.logs, sort_out);
    for (const std::string& failure : for_each_source(reading.paths, database.path(), sort_out)) {
      report_error(failure);
      result.some_file_failed = true;
    }
  });
  return changed;
}

// Day by day, not host by host, so that the records of a job are stored on the same few pages.
void order_node_records_by_day(std::vector<Source>& sources) {
  const auto first =
      std::stable_partition(sources.begin(), sources.end(),
                            [](const Source& source) { return source.kind == Source::Kind::kLog; });
  std::ranges::sort(first, sources.end(), {}, [](const Source& source) {
    const std::string_view path = source.path;
    return std::pair(path.substr(path.rfind('/') + 1), path);
  });
}

void read_and_store(Database& database, const Cluster& cluster, const Schedulers& schedulers,
                    std::vector<Source> sources, Input* opened, IngestResult& result) {
  const LogFormat& format = *scheduler_named(schedulers, cluster.scheduler).log;
  order_node_records_by_day(sources);
  result.files_read += std::ssize(sources);
  if (sources.empty()) return;

  std::int64_t total_bytes = 0;
  for (const Source& source : sources) total_bytes += source.size;
  ProgressBar progress("Reading", total_bytes);
  const std::int64_t warned_of = std::max(result.lines_rejected, kMostLineWarnings);
  CopyCheck copies(database, cluster.id, format.traits().only_grows);
  FactWriter writer(database, cluster, format, copies);
  Channel<Batch> batches(kBatchesAhead, [&](const auto& send) {
    read_sources(sources, opened, cluster, format, send);
  });
  for (bool more = true; more;) {
    database.transaction([&] {
      while (std::optional<Batch> batch = batches.receive()) {
        writer.write(*batch);
        report(*batch, sources, progress, result);
        if (batch->ends_transaction) return;
        batches.give_back(std::move(*batch));
      }
      more = false;
    });
  }
  progress.clear();
  if (result.lines_rejected > warned_of) {
    warn(fmt::format("{} more lines were rejected", result.lines_rejected - warned_of));
  }
  result.node_records_added += writer.node_records_added();
  derive_jobs(database, cluster, format);
  database.transaction([&] {
    std::ranges::for_each(copies.finish(), warn);
    SourceTable(database, cluster.id).forget_mended_rejects();
  });
}

}  // namespace

void ingest(Database& database, const Cluster& cluster, const Schedulers& schedulers,
            Reading reading, IngestResult& result) {
  read_and_store(database, cluster, schedulers, changed_sources(database, cluster, reading, result),
                 reading.opened, result);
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
  IngestResult result;
  read_and_store(database, cluster, schedulers, std::move(sources), nullptr, result);
}

}  // namespace jobmeter
