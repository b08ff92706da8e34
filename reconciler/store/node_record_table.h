#pragma once

// Rows of the table `node_record`.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reconciler/model/batch.h"
#include "reconciler/store/query.h"

namespace jobmeter {

// The node records, as `n`, of the run whose id is the first parameter.
inline constexpr std::string_view kRecordsOfRun =
    "run_record AS l JOIN node_record AS n ON n.id = l.record_id AND l.run_id = ?";

// Reads a list of names, such as gaps.
void read_field(Query& query, std::vector<std::string>& names);

// The columns that read_node_record_columns() takes, of `node_record AS n`.
std::string node_record_columns();
void read_node_record_columns(Query& query, NodeRecord& record);

class NodeRecordTable {
 public:
  NodeRecordTable(const Database& database, std::int64_t cluster_id);

  // False if one of the same job, host and opening time is there.
  bool insert(const SpooledRecord& spooled);
  SpooledRecord rival_of(const NodeRecord& record);
  void replace_rival(const SpooledRecord& spooled);

  std::vector<SpooledRecord> of_job(std::string_view job_number);

  // Makes these the run's records.
  void link(std::int64_t run_id, const std::vector<const SpooledRecord*>& records);

 private:
  int write(Query& query, const SpooledRecord& spooled);

  std::int64_t cluster_id_;
  Query find_;
  Query insert_;
  Query replace_;
  Query of_job_;
  Query unlink_;
  Query link_;
};

}  // namespace jobmeter
