#pragma once

// Rows of `source`, and of `odd_line`, which has the lines that were rejected or suspect.

#include <cstdint>
#include <string>
#include <vector>

#include "reconciler/model/batch.h"
#include "reconciler/store/sqlite/query.h"

namespace jobmeter {

// For a cluster that was named by mistake.
void forget_cluster_if_unused(Database& database, const Cluster& cluster);

// Whether anything but node records was read for it.
bool has_logged_facts(const Database& database, const Cluster& cluster);

// The ids of the clusters that took the records which some log gave under this name.
std::vector<std::int64_t> clusters_logged_as(const Database& database, const std::string& name);

// The rejected lines of logs that may tell of a period.
struct Rejects {
  std::vector<std::string> lost_job_ids;  // Their end is on a rejected line, and on no other.
  std::int64_t other_line_count = 0;
};
Rejects rejects_about(const Database& database, Period ended);

// How far a reconcile got with a file that it was given.
struct SourceState {
  std::int64_t cluster_id = 0;
  std::string path;
  bool is_log = true;
  bool was_read = false;
  std::string file_state;  // When it was read.
  std::string trouble;     // Why that reading was not whole.
};
std::vector<SourceState> logs_and_troubled_files(const Database& database);

class SourceTable {
 public:
  SourceTable(const Database& database, std::int64_t cluster_id);

  // Gives the source its id, and its cursor if it has one. A new source is added, except
  // for a file in a folder of node records: that keeps the id 0, and is left to add().
  void look_up(Source& source);
  std::int64_t add(const std::string& path, Source::Kind kind);  // Returns its id.
  bool has_unchanged(const Source& source);

  void save_cursor(std::int64_t source_id, const Cursor& cursor);

  FolderNotes folder_notes() const;
  void save(const FolderNotes& notes);

  // The files that an older reader read last.
  std::vector<Source> outdated() const;

  std::vector<Source> of_node_records() const;
  // The files that have a version of a fact in common with this file.
  std::vector<Source> overlapping(std::int64_t source_id) const;
  void note_overlap(std::int64_t source_id, std::int64_t other_id);

  void set_trouble(std::int64_t source_id, const std::optional<std::string>& trouble);
  std::string path_of(std::int64_t source_id) const;
  std::optional<std::int64_t> resume_line_of(std::int64_t source_id) const;  // None for a pipe.

  void add_odd_line(const OddLine& line);
  void forget_torn_line(std::int64_t source_id);
  void forget_odd_lines(std::int64_t source_id);
  void forget_rejects(std::int64_t source_id, std::int64_t before_line);
  // Drops the rejects of jobs whose end another file or a later export has since given, and the
  // rejects that a later export has repeated.
  void forget_mended_rejects();

 private:
  const Database& database_;
  std::int64_t cluster_id_;
  Query find_;
  Query insert_;
  Query save_reading_;
  Query save_cursor_;
  Query insert_odd_line_;
  Query forget_torn_line_;
  Query forget_odd_lines_;
};

}  // namespace jobmeter
