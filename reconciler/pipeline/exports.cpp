#include "reconciler/pipeline/exports.h"

#include <fmt/format.h>

#include <algorithm>
#include <ctime>

#include "common/messages.h"
#include "parsers/text.h"
#include "reconciler/store/export_cursor.h"
#include "reconciler/store/fact_places.h"
#include "reconciler/store/source_table.h"

namespace jobmeter {
namespace {

constexpr std::int64_t kLeastOverlapS = 3600;
constexpr std::int64_t kMostOverlapS = 7 * kDayS;
constexpr std::int64_t kRunsInOverlap = 2000;

// The database hears of jobs late after an outage, and in their order. So the overlap is counted in
// runs: it reaches back past the outage, and costs a busy cluster no more than a quiet one.
std::int64_t start_of_overlap(const Database& database, const std::string& path,
                              std::int64_t asked_until) {
  const Period lately{asked_until - kMostOverlapS, asked_until};
  std::int64_t start = asked_until - kLeastOverlapS;
  const std::vector<KnownFile> files = files_at(database, path);
  for (const KnownFile& file : files) {
    start = std::min(
        start,
        end_time_before(database, file.cluster_id, lately, kRunsInOverlap).value_or(lately.begin));
  }
  return files.empty() ? lately.begin : start;
}

std::int64_t start_of_last_month(const Calendar& calendar, std::int64_t now) {
  const auto start_of_month = [&](std::int64_t time) {
    return calendar.period(calendar.month(time)).value().begin;
  };
  return start_of_month(start_of_month(now) - 1);
}

void set_trouble(Database& database, const std::string& path,
                 const std::optional<std::string>& trouble) {
  for (const KnownFile& file : files_at(database, path))
    SourceTable(database, file.cluster_id).set_trouble(file.source_id, trouble);
}

}  // namespace

std::string export_path(const ExportRequest& request) {
  return request.exporter.name + (request.cluster.empty() ? "" : ":" + request.cluster);
}

bool pull_exports(Database& database, const ExportRequest& request,
                  const std::function<bool(const Source&, Input&)>& store) {
  const Source source{
      .path = export_path(request), .origin = Source::Origin::kNamed, .is_complete = true};
  const std::int64_t now = std::time(nullptr);
  const std::int64_t first = request.since.value_or(start_of_last_month(database.calendar(), now));
  ExportCursor cursor =
      export_cursor_of(database, source.path).value_or(ExportCursor{{first, first}, now});
  cursor.asked.end = std::min(cursor.asked.end, now);  // The clock was set back.
  // Once a day, for whatever came later still, or out of order.
  const bool sweeps = std::abs(now - cursor.swept_at) >= kDayS;
  const std::int64_t overlap_from =
      sweeps ? std::min(cursor.swept_at, cursor.asked.end) - kMostOverlapS
             : start_of_overlap(database, source.path, cursor.asked.end);
  std::int64_t from = std::max(overlap_from, cursor.asked.begin);
  if (request.since && *request.since < from) {
    from = *request.since;
    cursor.asked = {std::min(from, cursor.asked.begin), from};
  }
  const auto save = [&](const std::optional<std::string>& trouble) {
    database.transaction([&] {
      save_export_cursor(database, source.path, cursor);
      set_trouble(database, source.path, trouble);
    });
  };
  const ScratchFolder scratch;
  for (bool more = true; more; from += kDayS) {
    more = from + kDayS <= now;
    const Period window{from, more ? from + kDayS : now + 1};
    std::optional<Input> input;
    try {
      request.exporter.write(window, request.cluster, scratch / "export");
      input.emplace(scratch / "export");
    } catch (const std::runtime_error& error) {
      report_error(
          fmt::format("{}: {}; the next reconcile goes on from here", source.path, error.what()));
      save(valid_utf8(error.what()));
      return false;
    }
    if (!store(source, *input)) return false;
    cursor.asked.end = std::max(cursor.asked.end, std::min(window.end, now));
    if (sweeps && !more) cursor.swept_at = now;
    save(std::nullopt);
  }
  return true;
}

}  // namespace jobmeter
