#pragma once

// Rows of the table `source`.

#include <cstdint>

#include "reconciler/model/batch.h"
#include "reconciler/store/query.h"

namespace jobmeter {

class SourceTable {
 public:
  SourceTable(const Database& database, std::int64_t cluster_id);

  // Gives the source its id, and its cursor if it has one. A new source is added.
  void look_up(Source& source);

  void save_cursor(std::int64_t source_id, const Cursor& cursor);

 private:
  const Database& database_;
  std::int64_t cluster_id_;
  Query find_;
  Query insert_;
  Query save_cursor_;
};

}  // namespace jobmeter
