#include "reconciler/store/fact_places.h"

#include <fmt/format.h>

#include "reconciler/store/run_table.h"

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
  for (const char* table : {"conflict", "event"})
    run(fmt::format("DELETE FROM {} WHERE source_id = ?", table));
  run("DELETE FROM export_cursor WHERE path = (SELECT path FROM source WHERE id = ?)");
  run("DELETE FROM folder_note WHERE cluster_id = (SELECT cluster_id FROM source WHERE id = ?)");
  run("DELETE FROM overlap WHERE ? IN (source_id, other_id)");
  run("UPDATE source SET file_state = NULL, resume_line = NULL, trouble = NULL, timezone = NULL, "
      "logged_cluster = NULL, field_list = NULL WHERE id = ?");
  run("DELETE FROM run_record WHERE record_id IN (SELECT id FROM node_record WHERE source_id = ?)");
  return {.runs = run("DELETE FROM run WHERE source_id = ?"),
          .node_records = run("DELETE FROM node_record WHERE source_id = ?"),
          .odd_lines = run("DELETE FROM odd_line WHERE source_id = ?")};
}

std::vector<KnownFile> files_at(const Database& database, const std::string& path) {
  std::vector<KnownFile> files;
  Query query(database,
              "SELECT id, cluster_id FROM source WHERE cluster_id IN (SELECT id FROM cluster) AND "
              "path = ?");
  query.with(path);
  for (KnownFile file; query.next(file.source_id, file.cluster_id);) files.push_back(file);
  return files;
}

}  // namespace jobmeter
