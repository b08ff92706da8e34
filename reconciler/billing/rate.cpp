#include "reconciler/billing/rate.h"

#include <fmt/format.h>

#include <tuple>

namespace jobmeter {

const Rate* rate_for(std::span<const Rate> rates, std::string_view cluster, std::string_view queue,
                     std::int64_t start_time) {
  const auto rank = [](const Rate& rate) {
    return std::tuple(!rate.queue.empty(), !rate.cluster.empty(), rate.validity.period.begin);
  };
  const Rate* best = nullptr;
  for (const Rate& rate : rates) {
    const bool applies = !rate.removed && rate.validity.covers(start_time) &&
                         (rate.cluster.empty() || rate.cluster == cluster) &&
                         (rate.queue.empty() || rate.queue == queue);
    if (applies && (best == nullptr || rank(rate) > rank(*best))) best = &rate;
  }
  return best;
}

std::string describe(const Rate& rate) {
  std::string text = fmt::format("rate {}: ", rate.id);
  if (!rate.cluster.empty()) text += fmt::format("cluster {}, ", rate.cluster);
  if (!rate.queue.empty()) text += fmt::format("queue {}, ", rate.queue);
  if (rate.whole_node) text += "whole nodes, ";
  text += "from " + rate.validity.from;
  if (!rate.validity.until.empty()) text += " to " + rate.validity.until;
  return text;
}

}  // namespace jobmeter
