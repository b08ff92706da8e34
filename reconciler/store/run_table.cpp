#include "reconciler/store/run_table.h"

#include <fmt/format.h>

#include <array>
#include <utility>

#include "reconciler/figures/history.h"

namespace jobmeter {
namespace {

std::optional<std::string_view> or_null(const std::string& text) {
  return text.empty() ? std::nullopt : std::optional<std::string_view>(text);
}

constexpr std::size_t kColumnCount = 36;
constexpr std::size_t kRowsAtOnce = 999 / kColumnCount;  // Older SQLite takes 999 parameters.

std::string insert_statement(std::size_t rows) {
  const std::string row = fmt::format("({})", fmt::join(std::vector(kColumnCount, '?'), ","));
  return fmt::format("INSERT OR IGNORE INTO run VALUES {}", fmt::join(std::vector(rows, row), ","));
}

std::string select_runs(std::string_view condition) {
  return fmt::format("SELECT r.id, {} FROM run AS r WHERE {}", kRunColumns, condition);
}

std::vector<StoredRun> stored_runs(Query& query) {
  std::vector<StoredRun> runs;
  for (StoredRun stored; query.next(stored.id); runs.push_back(stored)) {
    read_run_columns(query, stored.run);
  }
  return runs;
}

}  // namespace

const char* const kRunColumns =
    "r.job_id, r.run_count, r.user, r.group_name, r.account, r.project, r.queue, r.job_name, "
    "r.submit_time, r.eligible_time, r.start_time, r.end_time, r.ended_by, r.exit_status, r.hosts, "
    "r.node_count, r.core_count, r.gpu_count, r.exclusive, r.requested_walltime_s, "
    "r.logged_walltime_s, r.logged_cput_s, r.logged_memory_bytes, r.logged_energy_j, r.walltime_s, "
    "r.core_s, r.gpu_s, r.diagnosis, r.flags, r.digest, r.source_id, r.line";

void read_run_columns(Query& query, Run& run) {
  std::string_view ended_by;
  std::string_view diagnosis;
  query.read(run.job_id, run.run_count, run.user, run.group, run.account, run.project, run.queue,
             run.job_name, run.submit_time, run.eligible_time, run.start_time, run.end_time,
             ended_by, run.exit_status, run.hosts, run.node_count, run.core_count, run.gpu_count,
             run.exclusive, run.requested_walltime_s, run.logged_walltime_s, run.logged_cput_s,
             run.logged_memory_bytes, run.logged_energy_j, run.walltime_s, run.core_s, run.gpu_s,
             diagnosis, run.flags, run.digest, run.location.source_id, run.location.line);
  run.ended_by = ended_by_named(ended_by);
  run.diagnosis = diagnosis_named(diagnosis);
}

std::pair<std::string, std::string> run_keys_of_job(std::string_view job_number) {
  static_assert('.' + 1 == '/' && '/' + 1 == '0');
  return {std::string(job_number) + '.', std::string(job_number) + '0'};
}

RunTable::RunTable(const Database& database, Cluster cluster)
    : database_(database),
      cluster_(std::move(cluster)),
      insert_(database, insert_statement(1)),
      insert_many_(database, insert_statement(kRowsAtOnce)),
      find_(database, select_runs("run_key = ?")),
      of_job_(database, select_runs("run_key >= ? AND run_key < ? AND cluster_id = ?")),
      elsewhere_(database,
                 "SELECT c.name FROM run AS r JOIN cluster AS c ON c.id = r.cluster_id "
                 "WHERE run_key > ?1 AND run_key < ?1 || '~' AND c.id <> ? AND user = ?"),
      delete_run_(database, "DELETE FROM run WHERE id = ?"),
      delete_estimate_(database, "DELETE FROM estimate WHERE run_id = ?"),
      delete_measurement_(database, "DELETE FROM measurement WHERE run_id = ?"),
      mark_day_(database, "INSERT OR IGNORE INTO pending_day VALUES (?, ?)") {}

std::optional<std::int64_t> RunTable::insert(const Run& run) {
  if (!write(std::nullopt, run)) return std::nullopt;
  const std::int64_t id = database_.sql().getLastInsertRowid();
  added_by_day_[day_of(run.end_time)].add(run, id, std::nullopt);
  return id;
}

void RunTable::insert_all(std::span<const Run> runs,
                          const std::function<void(const Run&)>& on_rival) {
  std::array<RowText, kRowsAtOnce> texts;
  for (; runs.size() >= kRowsAtOnce; runs = runs.subspan(kRowsAtOnce)) {
    const std::span<const Run> rows = runs.first(kRowsAtOnce);
    insert_many_.with();
    for (std::size_t i = 0; i < kRowsAtOnce; ++i)
      bind_row(insert_many_, std::nullopt, rows[i], texts[i]);
    const int added = insert_many_.run();
    std::int64_t id = database_.sql().getLastInsertRowid() - added;
    for (const Run& run : rows) {
      if (added == std::ssize(rows)) {
        added_by_day_[day_of(run.end_time)].add(run, ++id, std::nullopt);
        continue;
      }
      if (added > 0) mark_day_of(run);  // There is no telling which ones were new.
      on_rival(run);
    }
  }
  for (const Run& run : runs) {
    if (!insert(run)) on_rival(run);
  }
}

void RunTable::save_days() {
  if (added_by_day_.empty()) return;
  DayTable days(database_, cluster_.id);
  for (auto& [day, added] : std::exchange(added_by_day_, {}))
    days.add_to_day(day, std::move(added));
}

void RunTable::replace(const StoredRun& stored, const Run& run) {
  // A flag or a fuller copy of the same record is no reason to lose an estimate that is frozen.
  const bool same_usage = std::tie(run.core_s, run.logged_cput_s, run.diagnosis, run.exit_status) ==
                          std::tie(stored.run.core_s, stored.run.logged_cput_s,
                                   stored.run.diagnosis, stored.run.exit_status);
  if (!same_usage) delete_estimate_.with(stored.id).run();
  erase(stored);
  write(stored.id, run);
  mark_day_of(run);
}

void RunTable::remove(const StoredRun& stored) {
  delete_estimate_.with(stored.id).run();
  delete_measurement_.with(stored.id).run();
  erase(stored);
}

void RunTable::mark_day_of(const Run& run) {
  if (day_of(run.end_time) == marked_day_) return;
  marked_day_ = day_of(run.end_time);
  mark_day_.with(cluster_.id, marked_day_).run();
}

std::optional<StoredRun> RunTable::find(const Run& like) {
  std::vector<StoredRun> found = stored_runs(find_.with(run_key(like, cluster_.name)));
  return found.empty() ? std::nullopt : std::optional(std::move(found[0]));
}

std::vector<StoredRun> RunTable::of_job(std::string_view job_number) {
  const auto [first, beyond] = run_keys_of_job(job_number);
  return stored_runs(of_job_.with(first, beyond, cluster_.id));
}

std::optional<std::string> RunTable::other_cluster_of(const Run& run) {
  return elsewhere_.with(run_key(run, ""), cluster_.id, run.user).single<std::string>();
}

void RunTable::bind_row(Query& query, std::optional<std::int64_t> id, const Run& run,
                        RowText& text) {
  text.key = run_key(run, cluster_.name);
  text.end_date = end_date_of(run);
  query.lend(id, text.key, cluster_.id, run.job_id, run.run_count, run.user, or_null(run.group),
             or_null(run.account), or_null(run.project), or_null(run.queue), or_null(run.job_name),
             run.submit_time, run.eligible_time, run.start_time, run.end_time, text.end_date,
             name_of(run.ended_by), run.exit_status, or_null(run.hosts), run.node_count,
             run.core_count, run.gpu_count, run.exclusive, run.requested_walltime_s,
             run.logged_walltime_s, run.logged_cput_s, run.logged_memory_bytes, run.logged_energy_j,
             run.walltime_s, run.core_s, run.gpu_s, name_of(run.diagnosis), run.flags, run.digest,
             run.location.source_id, run.location.line);
}

bool RunTable::write(std::optional<std::int64_t> id, const Run& run) {
  RowText text;
  bind_row(insert_.with(), id, run, text);
  return insert_.run() == 1;
}

void RunTable::erase(const StoredRun& stored) {
  delete_run_.with(stored.id).run();
  mark_day_of(stored.run);
}

const std::string& RunTable::end_date_of(const Run& run) {
  if (run.end_time < cached_day_.begin || run.end_time >= cached_day_.end) {
    cached_day_ = database_.calendar().day_around(run.end_time);
    cached_date_ = database_.calendar().day(run.end_time);
  }
  return cached_date_;
}

}  // namespace jobmeter
