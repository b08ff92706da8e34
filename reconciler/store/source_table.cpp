#include "reconciler/store/source_table.h"

namespace jobmeter {

SourceTable::SourceTable(const Database& database, std::int64_t cluster_id)
    : database_(database),
      cluster_id_(cluster_id),
      find_(database,
            "SELECT id, resume_line, file_state, read_bytes, read_digest, resume_offset "
            "FROM source WHERE cluster_id = ? AND path = ?"),
      insert_(database, "INSERT INTO source (cluster_id, path) VALUES (?, ?)"),
      save_cursor_(database,
                   "UPDATE source SET file_state = ?, read_bytes = ?, read_digest = ?, "
                   "resume_offset = ?, resume_line = ? WHERE id = ?") {}

void SourceTable::look_up(Source& source) {
  Cursor cursor;
  if (!find_.with().lend(cluster_id_, source.path).next(source.id, cursor.resume_line)) {
    insert_.run_with(cluster_id_, source.path);
    source.id = database_.sql().getLastInsertRowid();
  } else if (cursor.resume_line > 0) {
    find_.read(cursor.file_state, cursor.read_bytes, cursor.read_digest, cursor.resume_offset);
    source.cursor = std::move(cursor);
  }
  find_.with();
}

void SourceTable::save_cursor(std::int64_t source_id, const Cursor& cursor) {
  save_cursor_.run_with(cursor.file_state, cursor.read_bytes, cursor.read_digest,
                        cursor.resume_offset, cursor.resume_line, source_id);
}

}  // namespace jobmeter
