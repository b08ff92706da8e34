#include "reconciler/store/runs.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "reconciler/figures/matching.h"

namespace jobmeter {
namespace {

constexpr std::size_t kFactColumns = 47;
constexpr std::size_t kFigureColumns = 31;

std::optional<std::string_view> or_null(const std::string& text) {
  return text.empty() ? std::nullopt : std::optional<std::string_view>(text);
}

}  // namespace

std::string select_runs(std::string_view condition, std::string_view first, std::string_view from) {
  return fmt::format(R"(
      SELECT {} r.id, job_id, run_count, user, group_name, account, project, queue, job_name,
        submit_time, eligible_time, start_time, end_time, ended_by, exit_status, launch_failed, hosts,
        node_count, core_count, gpu_count, exclusive, requested_walltime_s, logged_walltime_s,
        logged_cput_s, logged_memory_bytes, logged_energy_j, r.flags, digest, reader, source_id, line,
        used, (SELECT resources FROM request WHERE id = request_id),
        memory_bytes, whole_node_cores, rank_count, thread_count, finished, outcome, job_id_raw, qos,
        gpu_type, launched_steps, provenance, reservation,
        walltime_s, core_s, gpu_s, diagnosis, f.flags, cput_s, cput_source,
        energy_j, energy_source, energy_meter, energy_scope, energy_sharing,
        measured_cput_s, ambiguous_cput_s, measured_node_count,
        estimate_basis, estimate_basis_runs, estimate_low_s, estimate_high_s, node_s, memory_kib_s,
        peak_memory_bytes, peak_memory_source, gpu_busy_s, peak_gpu_memory_bytes, gpu_model,
        needed_memory_bytes, spread_s, (SELECT path FROM program WHERE id = program_id)
      FROM {} WHERE {})",
                     first, from, condition);
}

void read_stored_run(Query& query, StoredRun& stored) {
  auto& [id, run, figures] = stored;
  query.read(id, run.job_id, run.run_count, run.user, run.group, run.account, run.project,
             run.queue, run.job_name, run.submit_time, run.eligible_time, run.start_time,
             run.end_time, run.ended_by, run.exit_status, run.launch_failed, run.hosts,
             run.node_count, run.core_count, run.gpu_count, run.exclusive, run.requested_walltime_s,
             run.logged_walltime_s, run.logged_cput_s, run.logged_memory_bytes, run.logged_energy_j,
             run.flags, run.digest, run.reader, run.location.source_id, run.location.line, run.used,
             run.requested, run.memory_bytes, run.whole_node_cores, run.rank_count,
             run.thread_count, run.finished, run.outcome, run.job_id_raw, run.qos, run.gpu_type);
  int provenance = 0;
  query.read(run.launched_steps, provenance, run.reservation);
  run.provenance = static_cast<Provenance>(provenance);
  RunEnergy energy;
  Estimate estimate;
  query.read(run.walltime_s, run.core_s, run.gpu_s, run.diagnosis, figures.flags, figures.cput_s,
             figures.cput_source, energy.joules, energy.source, energy.meter, energy.scope,
             energy.sharing, figures.measured_cput_s, figures.ambiguous_cput_s,
             figures.measured_node_count, estimate.basis, estimate.basis_runs, estimate.low_s,
             estimate.high_s, run.node_s, run.memory_kib_s, figures.peak_memory_bytes,
             figures.peak_memory_source, figures.gpu_busy_s, figures.peak_gpu_memory_bytes,
             figures.gpu_model, figures.needed_memory_bytes, figures.spread_s, figures.program);
  run.flags |= figures.flags & kUsageFlags;
  figures.flags &= ~kUsageFlags;
  estimate.cput_s = figures.cput_s.value_or(0);
  figures.energy = energy.source == Evidence::kUnknown ? std::nullopt : std::optional(energy);
  figures.estimate = estimate.basis.empty() ? std::nullopt : std::optional(estimate);
}

std::pair<std::string, std::string> run_keys_of_job(std::string_view job_number) {
  static_assert('.' + 1 == '/' && '/' + 1 == '0');
  return {std::string(job_number) + '.', std::string(job_number) + '0'};
}

RunTable::RunTable(const Database& database, Cluster cluster)
    : database_(database),
      cluster_(std::move(cluster)),
      new_runs_(database, "run", "", kFactColumns),
      replace_run_(database, "REPLACE INTO run VALUES " + rows_of_parameters(1, kFactColumns)),
      new_figures_(database, "figure", "", kFigureColumns),
      replace_figures_(database,
                       "REPLACE INTO figure VALUES " + rows_of_parameters(1, kFigureColumns)),
      delete_run_(database, "DELETE FROM run WHERE id = ?"),
      delete_running_(database,
                      "DELETE FROM running_run WHERE cluster_id = ?2 AND ifnull(job_id_raw, "
                      "job_id) BETWEEN ?1 AND ?1 || '/'"
                      " AND (ifnull(job_id_raw, job_id) = ?1 OR job_id > ?1 || '.')"),
      insert_running_(database,
                      "INSERT INTO running_run VALUES " + rows_of_parameters(1, 4 + kFactColumns)),
      find_(database, select_runs("run_key = ?")),
      of_job_(database, select_runs("(run_key >= ? AND run_key < ? AND +job_id_raw IS NULL OR "
                                    "job_id_raw = ?) AND cluster_id = ? AND (digest IS NULL) = ?")),
      beside_(database, R"(
          SELECT 1 FROM run WHERE run_key >= ?1 AND run_key < ?2 AND id <> ?4 AND cluster_id = ?5
          UNION ALL SELECT 1 FROM run WHERE job_id_raw = ?3 AND id <> ?4 AND cluster_id = ?5)"),
      raw_id_(database, R"(
          SELECT job_id_raw FROM run
          WHERE run_key >= ?1 AND run_key < ?2 AND cluster_id = ?4 AND +job_id_raw IS NOT NULL
          UNION ALL SELECT job_id_raw FROM running_run
          WHERE job_id = ?3 AND cluster_id = ?4 AND job_id_raw IS NOT NULL)"),
      elsewhere_(database,
                 "SELECT c.name FROM run AS r JOIN cluster AS c ON c.id = r.cluster_id "
                 "WHERE run_key > ?1 AND run_key < ?1 || '~' AND c.id <> ? AND user = ?"),
      insert_request_(database, "INSERT OR IGNORE INTO request VALUES (NULL, ?)"),
      find_request_(database, "SELECT id FROM request WHERE resources = ?"),
      programs_(database) {}

std::vector<std::int64_t> RunTable::insert(std::span<const Run> runs,
                                           std::span<const Figures> figures) {
  std::vector<std::int64_t> ids = new_runs_.insert_with_ids(
      runs.size(), [&](Query& query, std::size_t i) { bind_facts(query, std::nullopt, runs[i]); });
  std::vector<std::size_t> added;
  for (std::size_t i = 0; i < ids.size(); ++i) {
    if (ids[i] != 0) added.push_back(i);
  }
  new_figures_.insert(added.size(), [&](Query& query, std::size_t row) {
    const std::size_t i = added[row];
    bind_figures(query, ids[i], runs[i], figures[i]);
  });
  return ids;
}

void RunTable::replace_facts(std::int64_t id, const Run& run) {
  bind_facts(replace_run_.with(), id, run);
  replace_run_.run();
}

void RunTable::replace_figures(std::int64_t id, const Run& run, const Figures& figures) {
  bind_figures(replace_figures_.with(), id, run, figures);
  replace_figures_.run();
}

void RunTable::set_running(std::string_view job_number, const Run* run,
                           std::optional<std::int64_t> due_time) {
  delete_running_.run_with(job_number, cluster_.id);
  if (run == nullptr) return;
  bind_facts(insert_running_.with(records_from_ms(run->start_time)), 0, *run);
  insert_running_.also(run->suspension.past_s, run->suspension.after_running_s, due_time).run();
}

void RunTable::note_conflict(std::int64_t id, std::int64_t source_id) {
  Query(database_, "INSERT OR IGNORE INTO conflict VALUES (?, ?)").run_with(id, source_id);
}

void RunTable::remove(std::int64_t id) { delete_run_.run_with(id); }

std::optional<StoredRun> RunTable::find(const Run& like) {
  std::optional<StoredRun> found;
  find_.with(run_key(like, cluster_.name));
  while (find_.next()) read_stored_run(find_, found.emplace());
  return found;
}

void RunTable::for_each_of_job(std::string_view job_number, Kind kind,
                               const std::function<void(const StoredRun&)>& visit) {
  const auto [first, beyond] = run_keys_of_job(job_number);
  of_job_.with(first, beyond, job_number, cluster_.id, kind == Kind::kPieced);
  for (StoredRun stored; of_job_.next(); visit(stored)) read_stored_run(of_job_, stored);
}

std::optional<std::string> RunTable::raw_id_of(std::string_view job_id) {
  const auto [first, beyond] = run_keys_of_job(job_id);
  return raw_id_.with(first, beyond, job_id, cluster_.id).single<std::string>();
}

bool RunTable::job_has_run_beside(std::string_view number, std::int64_t id) {
  const auto [first, beyond] = run_keys_of_job(number);
  return beside_.with(first, beyond, number, id, cluster_.id).single<int>().has_value();
}

std::optional<std::string> RunTable::other_cluster_of(const Run& run) {
  return elsewhere_.with(run_key(run, ""), cluster_.id, run.user).single<std::string>();
}

void RunTable::bind_facts(Query& query, std::optional<std::int64_t> id, const Run& run) {
  query.also(id, run_key(run, cluster_.name), cluster_.id, run.job_id, run.run_count, run.user,
             or_null(run.group), or_null(run.account), or_null(run.project), or_null(run.queue),
             or_null(run.job_name), run.submit_time, run.eligible_time, run.start_time,
             run.end_time, run.ended_by, run.exit_status, run.launch_failed, or_null(run.hosts),
             run.node_count, run.core_count, run.gpu_count, run.exclusive, run.requested_walltime_s,
             run.logged_walltime_s, run.logged_cput_s, run.logged_memory_bytes, run.logged_energy_j,
             run.flags & ~kUsageFlags, run.digest, run.reader, run.location.source_id,
             run.location.line, or_null(run.used), request_id(run.requested), run.memory_bytes,
             run.whole_node_cores, run.rank_count, run.thread_count, run.finished, run.outcome,
             or_null(run.job_id_raw), or_null(run.qos), or_null(run.gpu_type), run.launched_steps);
  query.also(static_cast<int>(run.provenance), or_null(run.reservation));
}

void RunTable::bind_figures(Query& query, std::int64_t id, const Run& run, const Figures& figures) {
  const auto if_known = [](Evidence source) {
    return source == Evidence::kUnknown ? std::nullopt : std::optional(source);
  };
  query.also(id, end_date_of(run), run.walltime_s, run.core_s, run.gpu_s, run.diagnosis,
             (run.flags & kUsageFlags) | figures.flags, figures.cput_s,
             if_known(figures.cput_source), figures.peak_memory_bytes,
             if_known(figures.peak_memory_source));
  if (const auto& energy = figures.energy) {
    query.also(energy->joules, energy->source, energy->meter, energy->scope, energy->sharing);
  } else {
    query.also(std::nullopt, std::nullopt, std::nullopt, std::nullopt, std::nullopt);
  }
  query.also(figures.measured_cput_s, figures.ambiguous_cput_s, figures.measured_node_count);
  if (const auto& estimate = figures.estimate) {
    query.also(estimate->basis, estimate->basis_runs, estimate->low_s, estimate->high_s);
  } else {
    query.also(std::nullopt, std::nullopt, std::nullopt, std::nullopt);
  }
  query.also(run.node_s, run.memory_kib_s, figures.gpu_busy_s, figures.peak_gpu_memory_bytes,
             figures.gpu_model, figures.needed_memory_bytes, figures.spread_s,
             figures.program ? std::optional(programs_.id_of(*figures.program)) : std::nullopt);
}

std::optional<std::int64_t> RunTable::request_id(const std::string& resources) {
  constexpr std::size_t kMostRemembered = 4096;
  constexpr std::size_t kLongestRememberedBytes = 1024;
  if (resources.empty()) return std::nullopt;
  if (const auto found = request_ids_.find(resources); found != request_ids_.end()) {
    return found->second;
  }
  insert_request_.run_with(resources);
  const auto id = find_request_.with(resources).single<std::int64_t>();
  if (request_ids_.size() == kMostRemembered) request_ids_.clear();
  if (resources.size() <= kLongestRememberedBytes) request_ids_[resources] = id.value();
  return id;
}

const std::string& RunTable::end_date_of(const Run& run) {
  if (run.end_time < cached_day_.begin || run.end_time >= cached_day_.end) {
    cached_day_ = database_.calendar().day_around(run.end_time);
    cached_date_ = database_.calendar().day(run.end_time);
  }
  return cached_date_;
}

}  // namespace jobmeter
