#include "reconciler/store/fact_places.h"

#include <fmt/format.h>

#include "reconciler/billing/dates.h"
#include "reconciler/billing/items.h"
#include "reconciler/store/pending_items.h"
#include "reconciler/store/reservations.h"
#include "reconciler/store/runs.h"

namespace jobmeter {
namespace {

constexpr std::array kFactTables = {"run", "event", "node_record"};
constexpr std::array kOnlyAsRead = {"digest IS NOT NULL", "1", "closed_by <> 'running'"};

}  // namespace

std::int64_t last_fact_id(const Database& database, FactKind kind) {
  return Query(database, fmt::format("SELECT max(rowid) FROM {}",
                                     kFactTables[static_cast<std::size_t>(kind)]))
      .single<std::int64_t>()
      .value_or(0);
}

void for_each_fact_of(const Database& database, FactKind kind,
                      const std::vector<std::int64_t>& source_ids,
                      const std::function<void(const FactPlace&)>& visit) {
  const auto index = static_cast<std::size_t>(kind);
  Query query(database,
              fmt::format("SELECT rowid, source_id, line FROM {} WHERE source_id IN ({}) AND {}",
                          kFactTables[index], fmt::join(source_ids, ","), kOnlyAsRead[index]));
  for (FactPlace place; query.next(place.id, place.location.source_id, place.location.line);)
    visit(place);
}

ForgottenFacts delete_facts_of(Database& database, std::int64_t source_id) {
  const auto run = [&](const std::string& sql) { return Query(database, sql).run_with(source_id); };
  run(fmt::format(R"(
      INSERT OR IGNORE INTO pending_job
      SELECT cluster_id, {} FROM run
      WHERE source_id = ?1 OR id IN (SELECT run_id FROM conflict WHERE source_id = ?1)
      UNION ALL SELECT cluster_id, job_number FROM event WHERE source_id = ?1
      UNION ALL SELECT cluster_id, job_number FROM node_record WHERE source_id = ?1)",
                  kJobNumberOfRun));
  run("INSERT OR IGNORE INTO pending_day SELECT cluster_id, end_time / 86400 FROM run WHERE "
      "source_id = ?");
  run(fmt::format(R"(
      UPDATE run SET flags = flags & ~{} WHERE id IN (
        SELECT run_id FROM conflict GROUP BY run_id HAVING max(source_id = ?) AND count(*) <= 2))",
                  std::uint32_t{kConflict}));
  // Its runs may have been in any reservation.
  mark_item_days(database, std::string(kReservationItem), kAllTime);
  delete_reservations_of(database, source_id);
  for (const char* table : {"conflict", "event", "outage"})
    run(fmt::format("DELETE FROM {} WHERE source_id = ?", table));
  // Without a cursor, sacct would be asked only from last month on.
  run("UPDATE export_cursor SET asked_until = asked_from, heard_until = asked_from, trouble = "
      "NULL, "
      "reservations_from = asked_from, reservations_until = asked_from "
      "WHERE path = (SELECT path FROM source WHERE id = ?)");
  run("DELETE FROM folder_note WHERE cluster_id = (SELECT cluster_id FROM source WHERE id = ?)");
  for (const char* table : {"overlap", "zone_clash"})
    run(fmt::format("DELETE FROM {} WHERE ? IN (source_id, other_id)", table));
  run("UPDATE source SET file_state = NULL, resume_line = NULL, trouble = NULL, timezone = NULL, "
      "logged_cluster = NULL, field_list = NULL WHERE id = ?");
  run("DELETE FROM run_record WHERE record_id IN (SELECT id FROM node_record WHERE source_id = ?)");
  return {.runs = run("DELETE FROM run WHERE source_id = ?"),
          .node_records = run("DELETE FROM node_record WHERE source_id = ?"),
          .odd_lines = run("DELETE FROM odd_line WHERE source_id = ?")};
}

void remember_facts_of(Database& database, std::int64_t source_id) {
  database.sql().exec(R"(
      CREATE TEMP TABLE IF NOT EXISTS former_run (
        source_id, cluster_id, job_id, job_id_raw, start_time, end_time, line);
      CREATE TEMP TABLE IF NOT EXISTS former_record (
        source_id, cluster_id, job_number, job_id, host, opened_ms, closed_by, line))");
  // A run that is known from node records alone comes and goes with those.
  // One that was pieced together may name another file than that of some of its pieces.
  Query(database, fmt::format(R"(
      INSERT INTO former_run
      SELECT ?1, cluster_id, job_id, job_id_raw, start_time, end_time, line FROM run
      WHERE ended_by <> 'node' AND (source_id = ?1 OR digest IS NULL AND (cluster_id, {}) IN (
        SELECT cluster_id, job_number FROM event WHERE source_id = ?1)))",
                              kJobNumberOfRun))
      .run_with(source_id);
  Query(database, R"(
      INSERT INTO former_record
      SELECT source_id, cluster_id, job_number, job_id, host, opened_ms, closed_by, line
      FROM node_record WHERE source_id = ?)")
      .run_with(source_id);
}

LostFacts remembered_facts_now_missing(const Database& database, std::int64_t source_id) {
  // Beside min(), SQLite takes job_id from the row that has the least.
  Query runs(database, R"(
      SELECT count(*), job_id, min(line) FROM former_run AS f WHERE source_id = ? AND NOT EXISTS (
        SELECT 1 FROM run
        WHERE (run_key > f.job_id || '/' AND run_key < f.job_id || '0' OR job_id_raw = f.job_id_raw)
          AND +cluster_id = f.cluster_id AND ended_by <> 'node'
          AND +start_time <= f.start_time AND +end_time >= f.end_time))");
  Query records(database, R"(
      SELECT count(*), job_id, min(line) FROM former_record AS f WHERE source_id = ? AND NOT EXISTS (
        SELECT 1 FROM node_record
        WHERE cluster_id = f.cluster_id AND job_number = f.job_number AND job_id = f.job_id
          AND host = f.host AND opened_ms = f.opened_ms
          AND (closed_by <> 'running' OR f.closed_by = 'running')))");
  LostFacts lost;
  std::string job_of_record;
  runs.with(source_id).next(lost.runs, lost.first_job_id);
  records.with(source_id).next(lost.node_records, job_of_record);
  if (lost.runs == 0) lost.first_job_id = job_of_record;
  return lost;
}

std::vector<KnownFile> files_at(const Database& database, const std::string& path) {
  std::vector<KnownFile> files;
  Query query(database,
              "SELECT id, cluster_id, holds_node_records, logged_cluster FROM source "
              "WHERE cluster_id IN (SELECT id FROM cluster) AND path = ?");
  query.with(path);
  for (KnownFile file{.path = path};
       query.next(file.source_id, file.cluster_id, file.holds_node_records, file.logged_cluster);)
    files.push_back(file);
  return files;
}

}  // namespace jobmeter
