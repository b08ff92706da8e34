#include "reconciler/answers/missing_input.h"

#include <fmt/format.h>

#include <filesystem>
#include <set>
#include <utility>

#include "reconciler/model/wording.h"
#include "reconciler/reading/sources.h"
#include "reconciler/store/export_cursors.h"
#include "reconciler/store/run_periods.h"
#include "reconciler/store/running_jobs.h"
#include "reconciler/store/sources.h"
#include "reconciler/store/zone_clashes.h"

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
    if (!cursor || cursor->heard_until == cursor->asked.begin) continue;  // It never gave a run.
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

// What was silent in the month before a period too has been retired.
constexpr std::int64_t kRetiredAfterS = 31 * kDayS;

// With `until`, those that were merely not asked that far count too.
void warn_of_exports(const Database& database, Period period, std::optional<std::int64_t> until,
                     std::vector<std::string>& warnings) {
  for (const ExportCursor& cursor : export_cursors(database)) {
    if (cursor.tried_at + kRetiredAfterS < period.begin ||
        (!cursor.trouble && cursor.asked.end >= until))
      continue;
    warnings.push_back(fmt::format("runs may be missing, as {} has answered only up to {} ({})",
                                   cursor.path, database.calendar().date_time(cursor.asked.end),
                                   cursor.trouble.value_or("no reconcile has asked it since")));
  }
}

void warn_of_overdue_jobs(const Database& database, Period period, std::int64_t now,
                          std::vector<std::string>& warnings) {
  std::vector<std::string> ids;
  for (const UnendedJob& job : unended_jobs(database)) {
    if (job.is_overdue(now) && job.due_time >= period.begin && job.due_time < period.end)
      ids.push_back(job.job_id);
  }
  if (ids.empty()) return;
  warnings.push_back(fmt::format(
      "no end was read for {} whose time limit has run out, so nothing is billed for {}: {}",
      counted(std::ssize(ids), "job"), ids.size() == 1 ? "it" : "them", first_few(ids)));
}

// A job that repeats by the hour has runs that look like each other's copies, so not all can be
// joined.
void warn_of_zone_clashes(const Database& database, Period period,
                          std::vector<std::string>& warnings) {
  std::vector<std::string> files;
  for (const ZoneClash& clash : zone_clashes(database, period)) {
    files.push_back(fmt::format("{} ({}; its times are off those of {})", clash.path,
                                counted(clash.run_count, "run"), clash.other_path));
  }
  if (!files.empty())
    warnings.push_back(
        "runs may be in the wrong month, or there twice, as an export was read in the wrong time "
        "zone: " +
        first_few(files));
}

// A folder of logs may hold other things too.
bool is_stray(const SourceState& file, const Calendar& calendar) {
  return file.trouble.ends_with("; passed over") && day_in_name(file, calendar).empty();
}

void warn_of_stray_files(const std::vector<SourceState>& files, const Calendar& calendar,
                         std::vector<std::string>& warnings) {
  std::vector<std::string> stray;
  for (const SourceState& file : files) {
    if (is_stray(file, calendar)) stray.push_back(fmt::format("{} ({})", file.path, file.trouble));
  }
  if (!stray.empty())
    warnings.push_back("runs may be missing, if these are logs: " + first_few(stray));
}

std::vector<std::string> warnings_of_files(const std::vector<SourceState>& files,
                                           const Calendar& calendar, Period period) {
  const ClusterDays read_whole = days_read_whole(files, calendar);
  std::vector<std::string> troubled;
  std::vector<std::string> unreached;
  for (const SourceState& file : files) {
    const std::string day = day_in_name(file, calendar);
    if (is_stray(file, calendar) || (!day.empty() && !is_day_in(day, period, calendar))) continue;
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

}  // namespace

std::vector<std::string> unread_file_warnings(const Database& database, Period period) {
  const std::vector<SourceState> files = logs_and_troubled_files(database);
  std::vector<std::string> warnings = warnings_of_files(files, database.calendar(), period);
  warn_of_stray_files(files, database.calendar(), warnings);
  warn_of_exports(database, period, std::nullopt, warnings);
  return warnings;
}

std::vector<std::string> missing_input_warnings(const Database& database, Period period,
                                                std::int64_t now) {
  constexpr std::int64_t kLagOfATimerS = 3600;
  const Calendar& calendar = database.calendar();
  const std::vector<SourceState> files = logs_and_troubled_files(database);
  std::vector<std::string> warnings = warnings_of_files(files, calendar, period);
  warn_of_exports(database, period, now < period.end ? now - kLagOfATimerS : period.end, warnings);
  warn_of_overdue_jobs(database, period, now, warnings);
  warn_of_zone_clashes(database, period, warnings);
  if (const auto ids = rejects_about(database, period).lost_job_ids; !ids.empty()) {
    warnings.push_back(
        fmt::format("runs are missing, as the line with the end of {} was rejected (see `jobmeter "
                    "rejects`): {}",
                    counted(std::ssize(ids), "job"), first_few(ids)));
  }
  period.end = std::min(period.end, now);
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
  return warnings;
}

std::vector<std::string> doubtful_input_warnings(const Database& database, Period period) {
  const Calendar& calendar = database.calendar();
  const std::vector<SourceState> files = logs_and_troubled_files(database);
  std::vector<std::string> warnings;
  warn_of_stray_files(files, calendar, warnings);
  if (const std::int64_t count = rejects_about(database, period).other_line_count; count > 0) {
    warnings.push_back(
        fmt::format("runs may be missing, as the logs had {} (see `jobmeter rejects`)",
                    counted(count, "rejected line")));
  }
  ClusterDays read_whole = days_read_whole(files, calendar);
  add_exported_days(database, files, period, read_whole);
  const std::vector<Cluster> clusters = database.clusters();
  for (const Cluster& cluster : clusters) {
    const Period lately{period.begin - kRetiredAfterS, period.end};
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
