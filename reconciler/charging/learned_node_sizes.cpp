#include "reconciler/charging/learned_node_sizes.h"

#include "reconciler/billing/charge.h"
#include "reconciler/store/node_sizes.h"
#include "reconciler/store/priced_days.h"

namespace jobmeter {

void learn_node_sizes(Database& database) {
  std::optional<SizeHistory> history;
  bool all_fit = true;
  const SizeVisitor learn = [&](const SizeHistory::Node& node, std::int64_t cores,
                                std::int64_t time) {
    if (!history) history.emplace(read_node_sizes(database));
    all_fit = history->learn(node, cores, time) && all_fit;
  };
  take_new_recorded_sizes(database, learn);
  if (!history) return;
  if (!all_fit) {
    history.emplace(std::vector<NodeSize>());
    for_each_recorded_size(database, learn);
    mark_days_with_whole_nodes(database);
  }
  replace_learned_node_sizes(database, history->learned());
  if (const auto since = history->changed_since()) mark_days_with_whole_nodes(database, *since);
  if (history->has_new_node()) mark_days_with_unknown_sizes(database);
}

}  // namespace jobmeter
