#include "reconciler/billing/node_sizes.h"

#include <algorithm>
#include <tuple>

#include "reconciler/model/hosts.h"

namespace jobmeter {

NodeSizes::NodeSizes(const std::vector<NodeSize>& sizes) {
  for (const NodeSize& size : sizes) by_short_name_[short_host_name(size.host)].push_back(size);
  for (auto& [name, history] : by_short_name_) {
    std::ranges::sort(history, {}, [](const NodeSize& size) {
      return std::tie(size.since, size.cluster, size.host, size.cores);
    });
  }
}

const NodeSize* NodeSizes::entry_for(std::string_view host, const BillableRun& run,
                                     SizeSource source) const {
  const auto history = by_short_name_.find(short_host_name(host));
  if (history == by_short_name_.end()) return nullptr;
  const NodeSize* alike = nullptr;
  const NodeSize* exact = nullptr;
  bool ambiguous = false;
  for (const NodeSize& size : history->second) {
    if (size.source != source || !same_but_for_domain(size.host, host)) continue;
    if (!size.cluster.empty() && size.cluster != run.cluster) continue;
    // The first size recorded also serves for the runs from before the hook was installed.
    if (size.since > run.start_time && (source == SizeSource::kImported || alike != nullptr))
      continue;
    // Plain n1 may be n1.racka or n1.rackb.
    ambiguous = ambiguous || (alike != nullptr &&
                              std::tie(alike->cores, alike->node_class) !=
                                  std::tie(size.cores, size.node_class) &&
                              !same_but_for_domain(alike->host, size.host));
    alike = &size;
    if (size.host.size() == host.size()) exact = &size;
  }
  return ambiguous ? exact : alike;
}

std::optional<std::int64_t> NodeSizes::listed_cores(std::string_view host,
                                                    const BillableRun& run) const {
  const NodeSize* listed = entry_for(host, run, SizeSource::kImported);
  return listed != nullptr && listed->cores > 0 ? std::optional(listed->cores) : std::nullopt;
}

std::optional<std::int64_t> NodeSizes::recorded_cores(std::string_view host,
                                                      const BillableRun& run) const {
  if (const RecordedNode* own = run.recorded_node(host); own != nullptr && own->slots) {
    return own->slots;
  }
  const NodeSize* seen = entry_for(host, run, SizeSource::kRecorded);
  if (seen == nullptr) seen = entry_for(host, run, SizeSource::kScheduler);
  return seen != nullptr ? std::optional(seen->cores) : std::nullopt;
}

std::optional<std::string_view> NodeSizes::class_of(const BillableRun& run) const {
  if (run.hosts.empty()) return std::nullopt;
  const NodeSize* listed =
      entry_for(run.hosts.substr(0, run.hosts.find('*')), run, SizeSource::kImported);
  return listed != nullptr ? listed->node_class : std::string_view();
}

std::optional<std::int64_t> NodeSizes::least_cores(std::string_view cluster) const {
  std::optional<std::int64_t> least;
  for (const auto& [name, history] : by_short_name_) {
    for (const NodeSize& size : history) {
      if (size.cores == 0 || (!size.cluster.empty() && size.cluster != cluster)) continue;
      least = std::min(least.value_or(size.cores), size.cores);
    }
  }
  return least;
}

}  // namespace jobmeter
