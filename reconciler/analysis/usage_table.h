// Use, summed up in rows.
#pragma once

#include <map>

#include "reconciler/analysis/grouping.h"

namespace jobmeter {

class UsageTable {
 public:
  using Rows = std::map<RowName, Usage, ByTwoNames>;

  UsageTable(const ReportKeys& keys, const ReportWindow& window, const Calendar& calendar,
             const Payers& payers);

  // By node, the part must be one run's.
  void add(const UsePart& part);

  const ReportKeys& keys() const { return keys_; }
  bool is_by_node() const { return is_by_node_; }
  const Rows& rows() const { return rows_; }
  // Null if there is no such row.
  const Usage* row(std::string_view first, std::string_view second = "") const;
  Usage total() const;

 private:
  void rename_nodes();

  ReportKeys keys_;
  ReportWindow window_;
  Grouping grouping_;
  bool is_by_node_;
  Rows rows_;
  Usage total_by_node_;  // There, a run counts in several rows.
};

}  // namespace jobmeter
