#include "reconciler/pipeline/unread_logs.h"

#include <fmt/format.h>

#include <filesystem>
#include <set>
#include <utility>

#include "reconciler/model/wording.h"
#include "reconciler/pipeline/sources.h"
#include "reconciler/store/billable_runs.h"
#include "reconciler/store/export_cursor.h"

namespace jobmeter {
namespace {

using ClusterDays = std::set<std::pair<std::int64_t, std::string>>;

// 2026-01-03 of "logs/20260103.gz". Empty if the file is named otherwise.
std::string day_in_name(const SourceState& file, const Calendar& calendar) {
  const std::string name = std::filesystem::path(file.path).filename();
  if (name.size() < 8) return "";
  const std::string day =
      fmt::format("{}-{}-{}", name.substr(0, 4), name.substr(4, 2), name.substr(6, 2));
  return calendar.period(day) ? day : "";
}

bool is_day_in(const std::string& day, Period period, const Calendar& calendar) {
  const auto named = calendar.period(day);
  return named && named->begin < period.end && period.begin < named->end;
}

ClusterDays days_read_whole(const std::vector<SourceState>& files, const Calendar& calendar) {
  ClusterDays days;
  for (const SourceState& file : files) {
    const std::string day = day_in_name(file, calendar);
    if (file.is_log && file.was_read && file.trouble.empty() && !day.empty()) {
      days.emplace(file.cluster_id, day);
    }
  }
  return days;
}

// A scheduler's own database has answered for them, even if no run ended on them.
void add_exported_days(const Database& database, const std::vector<SourceState>& files,
                       Period period, ClusterDays& days) {
  const Calendar& calendar = database.calendar();
  for (const SourceState& file : files) {
    const auto cursor = file.was_read ? std::nullopt : export_cursor_of(database, file.path);
    if (!cursor) continue;
    for (Period day = calendar.day_around(period.begin); day.begin < period.end;
         day = calendar.day_around(day.end)) {
      if (cursor->asked.begin <= day.begin && day.end <= cursor->asked.end)
        days.emplace(file.cluster_id, calendar.day(day.begin));
    }
  }
}

bool has_changed(const SourceState& log) {
  if (log.file_state.empty()) return false;
  const auto now = remembered_file(log.path, Source::Kind::kLog);
  return now && now->file_state != log.file_state;
}

// The stretches of days on which no logged run ended, and after which no file that was read is
// named: "2026-01-03 to 2026-01-05".
std::vector<std::string> days_without_log(const Database& database, const Cluster& cluster,
                                          Period period, const ClusterDays& read_whole) {
  const Calendar& calendar = database.calendar();
  std::vector<std::string> stretches;
  std::string first;
  for (Period day = calendar.day_around(period.begin); day.begin < period.end;
       day = calendar.day_around(day.end)) {
    const std::string date = calendar.day(day.begin);
    if (read_whole.contains({cluster.id, date}) || has_logged_run(database, cluster, day)) {
      first.clear();
    } else if (first.empty()) {
      stretches.push_back(first = date);
    } else {
      stretches.back() = fmt::format("{} to {}", first, date);
    }
  }
  return stretches;
}

}  // namespace

std::vector<std::string> unread_file_warnings(const Database& database, Period period) {
  const Calendar& calendar = database.calendar();
  const std::vector<SourceState> files = logs_and_troubled_files(database);
  const ClusterDays read_whole = days_read_whole(files, calendar);
  std::vector<std::string> troubled;
  std::vector<std::string> unreached;
  for (const SourceState& file : files) {
    const std::string day = day_in_name(file, calendar);
    if (!day.empty() && !is_day_in(day, period, calendar)) continue;
    if (file.is_log && read_whole.contains({file.cluster_id, day})) continue;  // From a good copy.
    if (!file.trouble.empty()) {
      troubled.push_back(fmt::format("{} ({})", file.path, file.trouble));
    } else if (!file.was_read && remembered_file(file.path, Source::Kind::kLog)) {
      unreached.push_back(file.path);
    }
  }
  std::vector<std::string> warnings;
  if (!troubled.empty()) {
    warnings.push_back("runs may be missing, as these were not read whole: " + first_few(troubled));
  }
  if (!unreached.empty()) {
    warnings.push_back("runs may be missing, as no reconcile has read these to the end: " +
                       first_few(unreached));
  }
  return warnings;
}

std::vector<std::string> missing_log_warnings(const Database& database, Period period) {
  const Calendar& calendar = database.calendar();
  std::vector<std::string> warnings = unread_file_warnings(database, period);
  const std::vector<SourceState> files = logs_and_troubled_files(database);
  std::vector<std::string> changed;
  for (const SourceState& file : files) {
    if (file.is_log && is_day_in(day_in_name(file, calendar), period, calendar) &&
        has_changed(file)) {
      changed.push_back(file.path);
    }
  }
  if (!changed.empty()) {
    warnings.push_back("these have changed since they were read: " + first_few(changed));
  }

  ClusterDays read_whole = days_read_whole(files, calendar);
  add_exported_days(database, files, period, read_whole);
  const std::vector<Cluster> clusters = database.clusters();
  for (const Cluster& cluster : clusters) {
    // A cluster that was silent in the month before too has been retired, or is yet to come.
    const Period lately{period.begin - 31 * kDayS, period.end};
    if (clusters.size() > 1 && !has_logged_run(database, cluster, lately)) continue;
    const auto stretches = days_without_log(database, cluster, period, read_whole);
    if (stretches.empty()) continue;
    warnings.push_back(fmt::format("no log{} was read for {}",
                                   clusters.size() > 1 ? " of " + cluster.name : "",
                                   fmt::join(stretches, ", ")));
  }
  return warnings;
}

}  // namespace jobmeter
