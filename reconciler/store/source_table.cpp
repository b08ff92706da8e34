#include "reconciler/store/source_table.h"

#include <fmt/format.h>

#include "parsers/text.h"
#include "reconciler/model/digest.h"

namespace jobmeter {

void forget_cluster_if_unused(Database& database, const Cluster& cluster) {
  for (const char* table : {"run", "event", "node_record", "odd_line"}) {
    Query any(database, fmt::format("SELECT 1 FROM {} WHERE cluster_id = ?", table));
    if (any.with(cluster.id).single<int>()) return;
  }
  database.transaction([&] {
    Query(database, "DELETE FROM source WHERE cluster_id = ?").run_with(cluster.id);
    Query(database, "DELETE FROM cluster WHERE id = ?").run_with(cluster.id);
  });
}

SourceTable::SourceTable(const Database& database, std::int64_t cluster_id)
    : database_(database),
      cluster_id_(cluster_id),
      find_(database,
            "SELECT id, resume_line, file_state, read_bytes, read_digest, resume_offset, reader "
            "FROM source WHERE cluster_id = ? AND path = ?"),
      insert_(database,
              "INSERT INTO source (cluster_id, path, holds_node_records) VALUES (?, ?, ?)"),
      save_cursor_(database,
                   "UPDATE source SET file_state = ?, read_bytes = ?, read_digest = ?, "
                   "resume_offset = ?, resume_line = ?, reader = ? WHERE id = ?"),
      insert_odd_line_(
          database, "INSERT OR IGNORE INTO odd_line VALUES (?, ?, ?, ?, ?, ?, ?, ?, NULL, NULL)"),
      forget_torn_line_(database,
                        "DELETE FROM odd_line WHERE source_id = ?1 AND "
                        "line = (SELECT resume_line FROM source WHERE id = ?1)") {}

void SourceTable::look_up(Source& source) {
  Cursor cursor;
  if (!find_.with().lend(cluster_id_, source.path).next(source.id, cursor.resume_line)) {
    insert_.run_with(cluster_id_, source.path, source.kind == Source::Kind::kNodeRecords);
    source.id = database_.sql().getLastInsertRowid();
  } else if (cursor.resume_line > 0) {
    find_.read(cursor.file_state, cursor.read_bytes, cursor.read_digest, cursor.resume_offset,
               cursor.reader);
    source.cursor = std::move(cursor);
  }
  find_.with();
}

void SourceTable::save_cursor(std::int64_t source_id, const Cursor& cursor) {
  save_cursor_.run_with(cursor.file_state, cursor.read_bytes, cursor.read_digest,
                        cursor.resume_offset, cursor.resume_line, cursor.reader, source_id);
}

std::vector<Source> SourceTable::outdated() const {
  std::vector<Source> sources;
  Query query(database_, R"(
      SELECT path, holds_node_records FROM source
      WHERE cluster_id = ? AND reader < ? AND resume_line IS NOT NULL ORDER BY 2, 1)");
  query.with(cluster_id_, kReaderVersion);
  bool records = false;
  for (std::string path; query.next(path, records);) {
    sources.push_back({path, records ? Source::Kind::kNodeRecords : Source::Kind::kLog});
  }
  return sources;
}

void SourceTable::add_odd_line(const OddLine& line) {
  const char* const verdict = line.verdict == OddLine::Verdict::kSuspect ? "suspect" : "rejected";
  insert_odd_line_.run_with(cluster_id_, digest_of(line.text), line.location.line,
                            line.location.source_id, line.column, verdict, valid_utf8(line.reason),
                            valid_utf8(line.text));
}

void SourceTable::forget_torn_line(std::int64_t source_id) {
  forget_torn_line_.run_with(source_id);
}

}  // namespace jobmeter
