#include "reconciler/store/sources.h"

#include <fmt/format.h>

#include <set>

#include "parsers/text.h"
#include "reconciler/model/digest.h"
#include "reconciler/model/erasure.h"

namespace jobmeter {
namespace {

// The run whose end a row of odd_line was to tell of. An answer also has the job's other runs, and
// exact times to tell them apart.
std::string select_run_of_odd_line() {
  return fmt::format(R"(
      SELECT 1 FROM run AS r
      WHERE run_key > odd_line.job_id || '/' AND run_key < odd_line.job_id || '0'
        AND r.cluster_id = odd_line.cluster_id AND r.flags & {} = 0
        AND CASE WHEN ended_by = 'E' AND r.provenance <> {}
            THEN r.digest IS NOT NULL AND abs(end_time - about_time) < {}
            ELSE ended_by IN ('E', 'R') AND about_time IN (start_time, end_time) END)",
                     std::uint32_t{kSuspect}, static_cast<int>(Provenance::kAsked), kDayS);
}

std::vector<Source> files_from(Query& query) {
  std::vector<Source> sources;
  bool records = false;
  for (std::string path; query.next(path, records);) {
    sources.push_back({path, records ? Source::Kind::kNodeRecords : Source::Kind::kLog});
  }
  return sources;
}

}  // namespace

void forget_cluster_if_unused(Database& database, const Cluster& cluster) {
  for (const char* table : {"run", "event", "node_record", "odd_line", "reservation", "outage"}) {
    Query any(database, fmt::format("SELECT 1 FROM {} WHERE cluster_id = ?", table));
    if (any.with(cluster.id).single<int>()) return;
  }
  Query in_use(database, R"(
      SELECT 1 FROM setting_change WHERE cluster_id = ?1 UNION ALL
      SELECT 1 FROM invoiced_run WHERE source_id IN (SELECT id FROM source WHERE cluster_id = ?1))");
  if (in_use.with(cluster.id).single<int>()) return;
  database.transaction([&] {
    for (const char* table : {"source", "folder_note", "day_summary", "day_profiles",
                              "queue_reading", "queued_job", "fresh_submission"}) {
      Query(database, fmt::format("DELETE FROM {} WHERE cluster_id = ?", table))
          .run_with(cluster.id);
    }
    Query(database, "DELETE FROM cluster WHERE id = ?").run_with(cluster.id);
  });
}

bool has_logged_facts(const Database& database, const Cluster& cluster) {
  Query any(database, R"(
      SELECT 1 FROM event WHERE cluster_id = ?1 UNION ALL
      SELECT 1 FROM run WHERE cluster_id = ?1 AND ended_by <> 'node')");
  return any.with(cluster.id).single<int>().has_value();
}

std::vector<std::int64_t> clusters_logged_as(const Database& database, const std::string& name) {
  Query query(database, "SELECT DISTINCT cluster_id FROM source WHERE logged_cluster = ?");
  query.with(name);
  std::vector<std::int64_t> ids;
  for (std::int64_t id = 0; query.next(id);) ids.push_back(id);
  return ids;
}

Rejects rejects_about(const Database& database, Period ended) {
  Query query(database, fmt::format(R"(
      SELECT CASE WHEN NOT EXISTS ({}) THEN job_id END FROM odd_line
      WHERE verdict = 'rejected' AND CASE
        WHEN about_time IS NOT NULL THEN about_time >= ?1 AND about_time < ?2
        ELSE source_id IN (SELECT source_id FROM run
                           WHERE end_time >= ?1 AND end_time < ?2 AND ended_by <> 'node') END
      ORDER BY about_time, job_id)",
                                    select_run_of_odd_line()));
  query.with(ended.begin, ended.end);
  Rejects rejects;
  std::set<std::string> seen;
  for (std::optional<std::string> job_id; query.next(job_id);) {
    if (!job_id) {
      ++rejects.other_line_count;
    } else if (seen.insert(*job_id).second) {
      rejects.lost_job_ids.push_back(*job_id);
    }
  }
  return rejects;
}

SourceTable::SourceTable(const Database& database, std::int64_t cluster_id)
    : database_(database),
      cluster_id_(cluster_id),
      find_(database,
            "SELECT id, resume_line, file_state, read_bytes, read_digest, resume_offset, reader, "
            "timezone, logged_cluster, field_list "
            "FROM source WHERE cluster_id = ? AND path = ?"),
      insert_(database,
              "INSERT INTO source (cluster_id, path, holds_node_records) VALUES (?, ?, ?)"),
      save_reading_(
          database,
          "UPDATE source SET timezone = ?, logged_cluster = ?, field_list = ? WHERE id = ?"),
      save_cursor_(database,
                   "UPDATE source SET file_state = ?, read_bytes = ?, read_digest = ?, "
                   "resume_offset = ?, resume_line = ?, reader = ?, trouble = ? WHERE id = ?"),
      insert_odd_line_(database,
                       "INSERT OR IGNORE INTO odd_line VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"),
      forget_torn_line_(database,
                        "DELETE FROM odd_line WHERE source_id = ?1 AND "
                        "line >= (SELECT resume_line FROM source WHERE id = ?1)"),
      forget_odd_lines_(database, "DELETE FROM odd_line WHERE source_id = ?") {}

void SourceTable::look_up(Source& source) {
  Cursor cursor;
  Source stored;
  if (find_.with(cluster_id_, source.path).next(source.id, cursor.resume_line)) {
    find_.read(cursor.file_state, cursor.read_bytes, cursor.read_digest, cursor.resume_offset,
               cursor.reader, stored.zone, stored.logged_cluster, stored.field_list);
    if (cursor.resume_line > 0) source.cursor = std::move(cursor);
  } else if (source.kind == Source::Kind::kLog || source.origin != Source::Origin::kFolder) {
    source.id = add(source.path, source.kind);
  }
  find_.with();
  if (source.kind != Source::Kind::kLog) return;
  source.zone =
      source.cursor && !stored.zone.empty() ? stored.zone : database_.calendar().zone_name();
  // A scheduler's answer names no cluster when it has no job.
  if (source.logged_cluster.empty() && (source.cursor || source.was_asked_for))
    source.logged_cluster = stored.logged_cluster;
  if (source.field_list.empty() && source.cursor) source.field_list = stored.field_list;
  const auto reading = [](const Source& of) {
    return std::tie(of.zone, of.logged_cluster, of.field_list);
  };
  if (reading(source) != reading(stored))
    save_reading_.run_with(source.zone, source.logged_cluster, source.field_list, source.id);
}

std::int64_t SourceTable::add(const std::string& path, Source::Kind kind) {
  insert_.run_with(cluster_id_, path, kind == Source::Kind::kNodeRecords);
  return database_.sql().getLastInsertRowid();
}

bool SourceTable::has_unchanged(const Source& source) {
  std::int64_t id = 0;
  Cursor cursor;
  const bool known =
      find_.with(cluster_id_, source.path).next(id, cursor.resume_line, cursor.file_state);
  find_.with();
  return known && cursor.file_state == source.file_state;
}

void SourceTable::save_cursor(std::int64_t source_id, const Cursor& cursor) {
  save_cursor_.run_with(cursor.file_state, cursor.read_bytes, cursor.read_digest,
                        cursor.resume_offset, cursor.resume_line, cursor.reader, cursor.trouble,
                        source_id);
}

FolderNotes SourceTable::folder_notes() const {
  FolderNotes notes;
  Query query(database_, R"(
      SELECT path, last_name, listing_digest, states_digest, last_modified_time, checked_time
      FROM folder_note WHERE cluster_id = ?)");
  query.with(cluster_id_);
  FolderNote note{.is_saved = true};
  for (std::string path; query.next(path, note.last_name, note.listing_digest, note.states_digest,
                                    note.last_modified_time, note.checked_time);)
    notes.emplace_hint(notes.end(), path, note);
  return notes;
}

void SourceTable::save(const FolderNotes& notes) {
  Query query(database_, "REPLACE INTO folder_note VALUES (?, ?, ?, ?, ?, ?, ?)");
  for (const auto& [path, note] : notes) {
    if (note.is_saved || note.last_name.empty()) continue;
    query.run_with(cluster_id_, path, note.last_name, note.listing_digest, note.states_digest,
                   note.last_modified_time, note.checked_time);
  }
}

std::vector<Source> SourceTable::outdated() const {
  Query query(database_, R"(
      SELECT path, holds_node_records FROM source
      WHERE cluster_id = ? AND reader < ? AND resume_line IS NOT NULL ORDER BY 2, 1)");
  return files_from(query.with(cluster_id_, kReaderVersion));
}

std::vector<Source> SourceTable::of_node_records() const {
  Query query(database_,
              "SELECT path, 1 FROM source WHERE cluster_id = ? AND holds_node_records AND "
              "resume_line IS NOT NULL");
  return files_from(query.with(cluster_id_));
}

std::vector<Source> SourceTable::overlapping(std::int64_t source_id) const {
  Query query(database_, R"(
      SELECT path, holds_node_records FROM source WHERE resume_line IS NOT NULL AND id IN (
        SELECT other_id FROM overlap WHERE source_id = ?1 UNION
        SELECT source_id FROM overlap WHERE other_id = ?1) ORDER BY 2, 1)");
  return files_from(query.with(source_id));
}

void SourceTable::note_overlap(std::int64_t source_id, std::int64_t other_id) {
  Query(database_, "INSERT OR IGNORE INTO overlap VALUES (?, ?)").run_with(source_id, other_id);
}

void SourceTable::set_trouble(std::int64_t source_id, const std::optional<std::string>& trouble) {
  Query(database_, "UPDATE source SET trouble = ? WHERE id = ?").run_with(trouble, source_id);
}

std::string SourceTable::path_of(std::int64_t source_id) const {
  return Query(database_, "SELECT path FROM source WHERE id = ?")
      .with(source_id)
      .single<std::string>()
      .value_or("");
}

std::optional<std::int64_t> SourceTable::resume_line_of(std::int64_t source_id) const {
  return Query(database_, "SELECT resume_line FROM source WHERE id = ?")
      .with(source_id)
      .single<std::int64_t>();
}

void SourceTable::add_odd_line(const OddLine& line) {
  const char* const verdict = line.verdict == OddLine::Verdict::kSuspect ? "suspect" : "rejected";
  insert_odd_line_.run_with(
      cluster_id_, digest_of(line.text), line.location.line, line.location.source_id, line.column,
      verdict, line.is_erased ? kErasedText : valid_utf8(line.reason),
      line.is_erased ? kErasedText : valid_utf8(line.text), line.job_id, line.about_time);
}

void SourceTable::forget_torn_line(std::int64_t source_id) {
  forget_torn_line_.run_with(source_id);
}

void SourceTable::forget_odd_lines(std::int64_t source_id) {
  forget_odd_lines_.run_with(source_id);
}

void SourceTable::forget_rejects(std::int64_t source_id, std::int64_t before_line) {
  Query(database_, "DELETE FROM odd_line WHERE source_id = ? AND line < ? AND verdict = 'rejected'")
      .run_with(source_id, before_line);
}

void SourceTable::forget_mended_rejects() {
  Query(database_, fmt::format(R"(
      DELETE FROM odd_line WHERE cluster_id = ? AND job_id IS NOT NULL AND EXISTS (
        {} AND (r.source_id <> odd_line.source_id OR r.provenance = {})))",
                               select_run_of_odd_line(), static_cast<int>(Provenance::kAsked)))
      .run_with(cluster_id_);
  Query(database_, R"(
      WITH answered AS (
        SELECT odd_line.rowid AS id, source_id, job_id, about_time, reason
        FROM export_cursor JOIN source USING (path) JOIN odd_line ON source_id = source.id
        WHERE verdict = 'rejected')
      DELETE FROM odd_line WHERE rowid IN (
        SELECT id FROM answered
        EXCEPT SELECT max(id) FROM answered GROUP BY source_id, job_id, about_time, reason))")
      .run_with();
}

std::vector<SourceState> logs_and_troubled_files(const Database& database) {
  std::vector<SourceState> files;
  Query query(database, R"(
      SELECT cluster_id, path, NOT holds_node_records, resume_line IS NOT NULL, file_state, trouble
      FROM main.source WHERE NOT holds_node_records OR trouble IS NOT NULL ORDER BY path)");
  for (SourceState file; query.next(file.cluster_id, file.path, file.is_log, file.was_read,
                                    file.file_state, file.trouble);) {
    files.push_back(file);
  }
  return files;
}

}  // namespace jobmeter
