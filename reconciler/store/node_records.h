#pragma once

// Rows of the table `node_record`.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "reconciler/model/batch.h"
#include "reconciler/store/sqlite/query.h"
#include "reconciler/store/sqlite/row_inserter.h"

namespace jobmeter {

// The node records, as `n`, of the run whose id is the first parameter.
inline constexpr std::string_view kRecordsOfRun =
    "run_record AS l JOIN node_record AS n ON n.id = l.record_id AND l.run_id = ?";

// Reads a list of names, such as gaps.
void read_field(Query& query, std::vector<std::string>& names);

// The columns that read_node_record_columns() takes, of `node_record AS n`.
std::string node_record_columns();
void read_node_record_columns(Query& query, NodeRecord& record);

struct RecordLink {
  std::int64_t run_id = 0;
  std::int64_t record_id = 0;
};

class NodeRecordTable {
 public:
  NodeRecordTable(const Database& database, std::int64_t cluster_id);

  // Returns each one's id, or 0 where a rival is there: one of the same job, host and opening time.
  std::vector<std::int64_t> insert(const BatchRecords& records);
  SpooledRecord rival_of(const NodeRecord& record);
  void replace_rival(const SpooledRecord& spooled);

  std::vector<SpooledRecord> of_job(std::string_view job_number);

  // Makes these the run's records.
  void link(std::int64_t run_id, const std::vector<const SpooledRecord*>& records);

  void add_links(std::span<const RecordLink> links);

 private:
  void bind(Query& query, const SpooledRecord& spooled) const;

  std::int64_t cluster_id_;
  Query find_;
  RowInserter new_records_;
  Query replace_;
  Query of_job_;
  Query unlink_;
  RowInserter new_links_;
};

}  // namespace jobmeter
