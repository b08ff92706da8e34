#pragma once

// Rows of the table `node_record`.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reconciler/figures/matching.h"
#include "reconciler/store/query.h"

namespace jobmeter {

// The columns that read_node_record_columns() takes, of `node_record AS n`.
std::string node_record_columns();
void read_node_record_columns(Query& query, NodeRecord& record);

class NodeRecordTable {
 public:
  NodeRecordTable(const Database& database, std::int64_t cluster_id);

  // Keeps the record unless a better one of the same identity is there. True if it did.
  bool store(const SpooledRecord& spooled);

  std::vector<SpooledRecord> of_job(std::string_view job_number);

  void assign(const SpooledRecord& spooled, std::optional<std::int64_t> run_id);

 private:
  std::int64_t cluster_id_;
  Query find_;
  Query write_;
  Query of_job_;
  Query assign_;
};

}  // namespace jobmeter
