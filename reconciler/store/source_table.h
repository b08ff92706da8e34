#pragma once

// Rows of `source`, and of `odd_line`, which has the lines that were rejected or suspect.

#include <cstdint>

#include "reconciler/model/batch.h"
#include "reconciler/store/query.h"

namespace jobmeter {

// For a cluster that was named by mistake.
void forget_cluster_if_unused(Database& database, const Cluster& cluster);

class SourceTable {
 public:
  SourceTable(const Database& database, std::int64_t cluster_id);

  // Gives the source its id, and its cursor if it has one. A new source is added.
  void look_up(Source& source);

  void save_cursor(std::int64_t source_id, const Cursor& cursor);

  // The files that an older reader read last.
  std::vector<Source> outdated() const;

  void add_odd_line(const OddLine& line);
  void forget_torn_line(std::int64_t source_id);

 private:
  const Database& database_;
  std::int64_t cluster_id_;
  Query find_;
  Query insert_;
  Query save_cursor_;
  Query insert_odd_line_;
  Query forget_torn_line_;
};

}  // namespace jobmeter
