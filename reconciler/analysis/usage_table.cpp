#include "reconciler/analysis/usage_table.h"

#include <algorithm>

namespace jobmeter {

UsageTable::UsageTable(const ReportKeys& keys, const ReportWindow& window, const Calendar& calendar,
                       const Payers& payers)
    : keys_(keys),
      window_(window),
      grouping_(keys, window, calendar, payers),
      is_by_node_(std::ranges::count(keys, GroupBy::kNode, &ReportKey::by) > 0) {}

void UsageTable::add(const UsePart& part) {
  const std::vector<Portion>& portions = grouping_.portions_of(part);
  if (!grouping_.new_names().empty()) rename_nodes();
  for (const Portion& portion : portions) {
    const std::tuple name(portion.keys[0], portion.keys[1]);
    auto row = rows_.find(name);
    if (row == rows_.end()) row = rows_.emplace(name, Usage()).first;
    row->second.add(part.usage, portion);
  }
  if (is_by_node_ && !portions.empty()) total_by_node_.add(part.usage, share_in(window_, part));
}

void UsageTable::rename_nodes() {
  Rows renamed;
  while (!rows_.empty()) {
    auto row = rows_.extract(rows_.begin());
    std::string& node =
        keys_.front().by == GroupBy::kNode ? std::get<0>(row.key()) : std::get<1>(row.key());
    if (const auto found = grouping_.new_names().find(node); found != grouping_.new_names().end())
      node = found->second;
    renamed.insert(std::move(row));
  }
  rows_ = std::move(renamed);
}

const Usage* UsageTable::row(std::string_view first, std::string_view second) const {
  const auto found = rows_.find(std::tuple(first, second));
  return found == rows_.end() ? nullptr : &found->second;
}

Usage UsageTable::total() const {
  if (is_by_node_) return total_by_node_;
  Usage total;
  for (const auto& [name, usage] : rows_) total.add(usage);
  return total;
}

}  // namespace jobmeter
