#include "reconciler/reading/exports.h"

#include <fmt/format.h>

#include <algorithm>
#include <ctime>
#include <utility>

#include "common/messages.h"
#include "parsers/text.h"
#include "reconciler/reading/listed_hosts.h"
#include "reconciler/store/export_cursors.h"
#include "reconciler/store/fact_places.h"
#include "reconciler/store/outages.h"
#include "reconciler/store/reservations.h"
#include "reconciler/store/running_jobs.h"

namespace jobmeter {
namespace {

constexpr std::int64_t kLeastOverlapS = 3600;
constexpr std::int64_t kMostOverlapS = 7 * kDayS;
constexpr std::int64_t kRunsInOverlap = 2000;
constexpr std::int64_t kListHostsEveryS = 3600;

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

class Puller {
 public:
  Puller(Database& database, const ExportRequest& request)
      : database_(database), request_(request), client_(request.exporter.client(request.target)) {
    const std::string path = export_path(request);
    const std::int64_t first =
        request.since.value_or(start_of_last_month(database.calendar(), now_));
    const ExportCursor fresh{.path = path,
                             .asked = {first, first},
                             .heard_until = first,
                             .swept_at = now_,
                             .tried_at = now_,
                             .reservations_asked = {first, first}};
    cursor_ = export_cursor_of(database, path).value_or(fresh);
    const bool is_first = cursor_.asked.begin == cursor_.asked.end;
    // Nodes seldom change, and it is the scheduler itself that has to answer.
    lists_hosts_ = is_first || request.since || cursor_.trouble ||
                   cursor_.tried_at / kListHostsEveryS != now_ / kListHostsEveryS;
    cursor_.tried_at = now_;
    cursor_.cluster_is_unknown = false;
    // Its runs were forgotten.
    if (request.since && cursor_.asked.begin == cursor_.asked.end && !cursor_.trouble)
      cursor_ = fresh;
    // The clock was set back. If Slurm's was ahead too, there is no telling since when.
    if (cursor_.heard_until > now_ + kDayS) start_over(cursor_.asked.begin);
    if (cursor_.asked.begin > now_) start_over(first);
    cursor_.asked.end = std::min(cursor_.asked.end, now_);
  }

  bool pull(const std::function<bool(const Source&, Input&)>& store) {
    const Source source{.path = cursor_.path,
                        .origin = Source::Origin::kNamed,
                        .is_complete = true,
                        .was_asked_for = true};
    // Once a day, for whatever came later still, or out of order.
    const bool sweeps = std::abs(now_ - cursor_.swept_at) >= kDayS;
    const std::int64_t from = start_of_asking(sweeps);
    const bool goes_on_from_what_was_heard = from <= cursor_.heard_until;
    if (!attempt([&] { client_->check_access(); })) return false;
    const ScratchFolder scratch;
    // A run that started later is in the windows, whenever it ended.
    std::vector<AwaitedRun> awaited = unended_runs_before(from);
    // Both bounds are strict, so each window begins a second before the last one's end.
    for (Period window{from, from}; window.end <= now_;) {
      window = {window.end - 1, std::min(window.end - 1 + kDayS, now_ + 1)};
      std::optional<std::int64_t> latest_end;
      std::optional<Input> input;
      if (!attempt([&] {
            latest_end = client_->write(window, std::exchange(awaited, {}), scratch / "export");
            input.emplace(scratch / "export");
          }))
        return false;
      if (!store(source, *input)) {
        save("an answer could not be stored");
        return false;
      }
      const std::int64_t reached = std::min(window.end, now_);
      cursor_.asked.end = std::max(cursor_.asked.end, reached);
      if (goes_on_from_what_was_heard && latest_end)
        cursor_.heard_until = std::max(cursor_.heard_until, std::min(*latest_end, reached));
      if (sweeps && window.end > now_) cursor_.swept_at = now_;
      save(cursor_.asked.end < now_ - kDayS ? "it has not caught up yet" : "");
    }
    if (lists_hosts_) list_hosts();
    list_reservations_and_outages(from);
    return true;
  }

 private:
  void list_hosts() {
    const std::vector<KnownFile> files = files_at(database_, cursor_.path);
    if (files.empty()) return;
    std::vector<ListedHost> hosts;
    try {
      hosts = client_->list_hosts();
    } catch (const std::runtime_error& error) {
      return warn(fmt::format("{}. So it has not told the nodes' sizes and threads to a core",
                              error.what()));
    }
    for (const Cluster& cluster : database_.clusters()) {
      if (std::ranges::count(files, cluster.id, &KnownFile::cluster_id) > 0)
        note_listed_hosts(database_, cluster, hosts, now_);
    }
  }

  // The jobs are read all the same if this fails, and `close` tells of it.
  void list_reservations_and_outages(std::int64_t from) {
    Period& asked = cursor_.reservations_asked;
    const Period period{std::max(asked.begin, std::min(from, asked.end)), now_ + 1};
    const std::vector<KnownFile> files = files_at(database_, cursor_.path);
    for (const Cluster& cluster : database_.clusters()) {
      const auto file = std::ranges::find(files, cluster.id, &KnownFile::cluster_id);
      if (file == files.end()) continue;
      const std::string name =
          file->logged_cluster.empty() ? request_.target.cluster : file->logged_cluster;
      if (name.empty()) return;  // No job has told it yet.
      std::vector<Reservation> reservations;
      std::vector<Outage> outages;
      try {
        reservations = client_->list_reservations(name, period);
        outages = client_->list_outages(name, period);
      } catch (const std::runtime_error& error) {
        return warn(
            fmt::format("{}. So it has not told of reservations and outages", error.what()));
      }
      database_.transaction([&] {
        for (Reservation& one : reservations) store_reservation(cluster, file->source_id, one);
        note_reported_outages(database_, cluster, file->source_id, outages);
      });
    }
    if (files.empty()) return;
    asked.end = now_;
    save("");
  }

  void store_reservation(const Cluster& cluster, std::int64_t source_id, Reservation& one) {
    // One that has not begun may yet be moved or deleted, which leaves no trace.
    if (one.time.begin > now_) return;
    // Before that, its jobs are not known, and all of it would pass for idle.
    one.time.begin = std::max(one.time.begin, cursor_.reservations_asked.begin);
    one.source_id = source_id;
    replace_reservation(database_, cluster, one.id,
                        one.time.length_s() > 0 ? std::vector{one} : std::vector<Reservation>());
  }

  void start_over(std::int64_t from) {
    Period& asked = cursor_.reservations_asked;
    asked = {std::min(from, asked.begin), std::min(from, asked.end)};
    cursor_.asked = {std::min(from, cursor_.asked.begin), from};
    cursor_.heard_until = std::min(cursor_.heard_until, from);
  }

  std::int64_t start_of_asking(bool sweeps) {
    const std::int64_t overlap_from =
        sweeps
            ? std::min({cursor_.swept_at, cursor_.asked.end, cursor_.heard_until}) - kMostOverlapS
            : start_of_overlap(database_, cursor_.path, cursor_.asked.end);
    const std::int64_t from = std::max(overlap_from, cursor_.asked.begin);
    if (!request_.since || *request_.since >= from) return from;
    start_over(*request_.since);
    return *request_.since;
  }

  std::vector<AwaitedRun> unended_runs_before(std::int64_t time) const {
    const std::vector<KnownFile> files = files_at(database_, cursor_.path);
    std::vector<AwaitedRun> runs;
    for (const UnendedJob& job : unended_jobs(database_)) {
      if (job.start_time < time &&
          std::ranges::count(files, job.cluster_id, &KnownFile::cluster_id) > 0)
        runs.push_back({job.job_id, job.start_time, job.is_overdue(now_)});
    }
    return runs;
  }

  bool attempt(const std::function<void()>& step) {
    std::string cause;
    try {
      step();
      return true;
    } catch (const ShortAnswers& error) {
      // Earlier answers may have been short too.
      start_over(cursor_.asked.begin);
      cursor_.cluster_is_unknown = error.cause() == ShortAnswers::Cause::kNoSuchCluster;
      cause = error.what();
    } catch (const std::runtime_error& error) {
      cause = error.what();
    }
    report_error(fmt::format("{}: {}; the next reconcile goes on from here", cursor_.path, cause));
    save(valid_utf8(cause));
    return false;
  }

  void save(const std::string& trouble) {
    cursor_.trouble = trouble.empty() ? std::nullopt : std::optional(trouble);
    database_.transaction([&] { save_export_cursor(database_, cursor_); });
  }

  Database& database_;
  const ExportRequest& request_;
  const std::unique_ptr<ExportClient> client_;
  const std::int64_t now_ = std::time(nullptr);
  ExportCursor cursor_;
  bool lists_hosts_ = false;
};

}  // namespace

std::string export_path(const ExportRequest& request) {
  const std::string& cluster = request.target.cluster;
  return request.exporter.name + (cluster.empty() ? "" : ":" + cluster);
}

bool pull_exports(Database& database, const ExportRequest& request,
                  const std::function<bool(const Source&, Input&)>& store) {
  return Puller(database, request).pull(store);
}

void forget_mistyped_clusters(Database& database, const std::set<std::string>& asked_paths) {
  for (const ExportCursor& cursor : export_cursors(database)) {
    if (cursor.cluster_is_unknown && !asked_paths.empty() && !asked_paths.contains(cursor.path))
      database.transaction([&] { delete_export_cursor(database, cursor.path); });
  }
}

}  // namespace jobmeter
