#include "reconciler/store/day_summaries.h"

#include <fmt/format.h>

#include <algorithm>

#include "reconciler/store/profile_codec.h"

namespace jobmeter {

Tally total_tally(const Database& database) {
  Tally tally;
  Query(database,
        "SELECT sum(measured_runs), sum(measured_cput_s), sum(logged_runs), sum(logged_cput_s), "
        "sum(doubtful_runs), sum(doubtful_cput_s), sum(doubtful_missing_s), sum(estimated_runs), "
        "sum(estimated_cput_s), sum(estimated_low_s), sum(estimated_high_s) FROM day_summary")
      .next(tally.measured_runs, tally.measured_cput_s, tally.logged_runs, tally.logged_cput_s,
            tally.doubtful_runs, tally.doubtful_cput_s, tally.doubtful_missing_s,
            tally.estimated_runs, tally.estimated_cput_s, tally.estimated_low_s,
            tally.estimated_high_s);
  return tally;
}

// From the days' summaries where they are current, so that a daily run does not read every row.
std::int64_t count_runs(const Database& database) {
  const bool summaries_behind =
      Query(database, "SELECT 1 FROM pending_day").single<int>().has_value();
  if (summaries_behind) return *Query(database, "SELECT count(*) FROM run").single<std::int64_t>();
  const Tally tally = total_tally(database);
  return tally.measured_runs + tally.logged_runs + tally.estimated_runs + tally.doubtful_runs;
}

std::vector<BasisTotal> estimates_by_basis(const Database& database) {
  std::vector<BasisTotal> totals;
  Query query(database,
              "SELECT estimate_basis, count(*), total(cput_s) FROM figure "
              "WHERE estimate_basis IS NOT NULL GROUP BY 1 ORDER BY 3 DESC, 1");
  for (BasisTotal total; query.next(total.basis, total.runs, total.cput_s);)
    totals.push_back(total);
  return totals;
}

DayTable::DayTable(const Database& database, std::int64_t cluster_id)
    : database_(database),
      cluster_id_(cluster_id),
      runs_(
          database,
          "SELECT r.id, job_id, run_count, user, queue, job_name, start_time, end_time, "
          "exit_status, hosts, node_count, core_count, logged_cput_s, walltime_s, core_s, "
          "diagnosis, r.flags | f.flags, cput_s, cput_source, user_mark, stem_mark "
          "FROM run AS r JOIN figure AS f ON f.run_id = r.id LEFT JOIN erased_run USING (run_key) "
          "WHERE end_time >= ? AND end_time < ? AND cluster_id = ?"),
      mark_day_(database, "INSERT OR IGNORE INTO pending_day VALUES (?, ?)"),
      profiles_(database, "SELECT profiles FROM day_profiles WHERE cluster_id = ? AND day = ?"),
      find_estimate_(
          database,
          "SELECT cput_s, estimate_low_s, estimate_high_s, estimate_basis, estimate_basis_runs "
          "FROM figure WHERE run_id = ? AND estimate_basis IS NOT NULL"),
      write_estimate_(database,
                      R"(
          UPDATE figure SET cput_s = ?2, estimate_low_s = ?3, estimate_high_s = ?4,
            estimate_basis = ?5, estimate_basis_runs = ?6
          WHERE run_id = ?1 AND (cput_s, estimate_low_s, estimate_high_s, estimate_basis,
            estimate_basis_runs) IS NOT (?2, ?3, ?4, ?5, ?6))") {}

std::vector<std::int64_t> DayTable::list_days(const std::string& sql) const {
  std::vector<std::int64_t> days;
  Query query(database_, sql + " ORDER BY 1");
  query.with(cluster_id_);
  for (std::int64_t day = 0; query.next(day);) days.push_back(day);
  return days;
}

std::vector<std::int64_t> DayTable::pending_days() const {
  return list_days("SELECT day FROM pending_day WHERE cluster_id = ?");
}

std::vector<std::int64_t> DayTable::changed_days() const {
  return list_days("SELECT day FROM pending_estimates WHERE cluster_id = ?");
}

std::vector<std::int64_t> DayTable::all_days() const {
  return list_days("SELECT day FROM day_summary WHERE cluster_id = ?");
}

std::vector<std::int64_t> DayTable::days_to_estimate() const {
  return list_days(fmt::format(
      "SELECT day FROM day_summary AS s WHERE cluster_id = ?1 AND estimated_runs > 0 AND EXISTS ("
      "SELECT 1 FROM pending_estimates WHERE cluster_id = ?1 AND day BETWEEN s.day - {} AND s.day "
      "+ {})",
      kHistoryDaysBack, kHistoryDaysAhead));
}

void DayTable::mark_day(std::int64_t day) { mark_day_.run_with(cluster_id_, day); }

void DayTable::for_each_run(std::int64_t day, const std::function<void(const StoredRun&)>& visit) {
  StoredRun stored;
  Run& run = stored.run;
  runs_.with(day * kDayS, (day + 1) * kDayS, cluster_id_);
  while (runs_.next(stored.id, run.job_id, run.run_count, run.user, run.queue, run.job_name,
                    run.start_time, run.end_time, run.exit_status, run.hosts, run.node_count,
                    run.core_count, run.logged_cput_s, run.walltime_s, run.core_s, run.diagnosis,
                    run.flags, stored.figures.cput_s, stored.figures.cput_source)) {
    std::optional<std::uint32_t> user_mark;
    std::uint32_t stem_mark = 0;
    runs_.read(user_mark, stem_mark);
    run.erased_marks = user_mark ? std::optional(NameMarks{*user_mark, stem_mark}) : std::nullopt;
    visit(stored);
  }
}

void DayTable::replace_day(std::int64_t day, DayOfRuns runs) {
  for (const char* table : {"day_summary", "day_profiles", "pending_day"}) {
    Query(database_, fmt::format("DELETE FROM {} WHERE cluster_id = ? AND day = ?", table))
        .run_with(cluster_id_, day);
  }
  add_to_day(day, std::move(runs));
}

void DayTable::add_to_day(std::int64_t day, DayOfRuns added) {
  const Tally& tally = added.tally;
  Query(database_, R"(
      INSERT INTO day_summary VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, 0, 0, 0)
      ON CONFLICT (cluster_id, day) DO UPDATE SET
        measured_runs = measured_runs + ?3, measured_cput_s = measured_cput_s + ?4,
        logged_runs = logged_runs + ?5, logged_cput_s = logged_cput_s + ?6,
        doubtful_runs = doubtful_runs + ?7, doubtful_cput_s = doubtful_cput_s + ?8,
        doubtful_missing_s = doubtful_missing_s + ?9, estimated_runs = estimated_runs + ?10)")
      .run_with(cluster_id_, day, tally.measured_runs, tally.measured_cput_s, tally.logged_runs,
                tally.logged_cput_s, tally.doubtful_runs, tally.doubtful_cput_s,
                tally.doubtful_missing_s, tally.estimated_runs);
  std::vector<RunProfile>& all = added.profiles;
  std::ranges::copy(profiles(day), std::back_inserter(all));
  sort_profiles(all);
  Query(database_, "INSERT OR REPLACE INTO day_profiles VALUES (?, ?, ?)")
      .run_with(cluster_id_, day, Blob{encode_profiles(all)});
  Query(database_, "INSERT OR IGNORE INTO pending_estimates VALUES (?, ?)")
      .run_with(cluster_id_, day);
  mark_prices(day);
}

std::vector<RunProfile> DayTable::profiles(std::int64_t day) {
  return decode_profiles(profiles_.with(cluster_id_, day).single<std::string>().value_or(""));
}

std::optional<Estimate> DayTable::stored_estimate(std::int64_t run_id) {
  Estimate estimate;
  const bool found = find_estimate_.with(run_id).next(
      estimate.cput_s, estimate.low_s, estimate.high_s, estimate.basis, estimate.basis_runs);
  find_estimate_.with();
  return found ? std::optional(estimate) : std::nullopt;
}

bool DayTable::save_estimate(std::int64_t run_id, const Estimate& estimate) {
  return write_estimate_.run_with(run_id, estimate.cput_s, estimate.low_s, estimate.high_s,
                                  estimate.basis, estimate.basis_runs) > 0;
}

void DayTable::save_estimated_tally(std::int64_t day, const Tally& tally) {
  Query(database_,
        "UPDATE day_summary SET estimated_cput_s = ?, estimated_low_s = ?, estimated_high_s = ? "
        "WHERE cluster_id = ? AND day = ?")
      .run_with(tally.estimated_cput_s, tally.estimated_low_s, tally.estimated_high_s, cluster_id_,
                day);
}

void DayTable::mark_prices(std::int64_t day) {
  Query(database_, "INSERT OR IGNORE INTO pending_prices VALUES (?)").run_with(day);
}

void DayTable::finish_estimates() {
  Query(database_, "DELETE FROM pending_estimates WHERE cluster_id = ?").run_with(cluster_id_);
}

}  // namespace jobmeter
