#include "reconciler/analysis/capacity.h"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "common/host_names.h"
#include "parsers/hosts.h"
#include "reconciler/analysis/time_sets.h"
#include "reconciler/model/hosts.h"
#include "reconciler/model/wording.h"

namespace jobmeter {
namespace {

std::vector<std::string> hosts_or_none(const std::string& list) try {
  return list.empty() ? std::vector<std::string>() : expand_hosts(list);
} catch (const std::invalid_argument&) {
  return {list};
}

}  // namespace

template <typename Nodes>
auto* Capacity::node_named(Nodes& nodes, std::string_view cluster, std::string_view host) {
  auto [entry, end] = nodes.equal_range(short_host_name(host));
  for (; entry != end; ++entry) {
    const NodeSize& known = entry->second.first;
    if (same_but_for_domain(known.host, host) &&
        (known.cluster.empty() || cluster.empty() || known.cluster == cluster))
      break;
  }
  return entry == end ? nullptr : &entry->second;
}

// When each host was down. Outages may overlap, and no time counts twice.
class Capacity::Downtimes {
 public:
  Downtimes(const Capacity& capacity, Period period) : capacity_(capacity), period_(period) {
    for (const Outage& outage : capacity.facts_.outages) add(outage);
  }

  // Visits each stretch of a node's size within `time`.
  template <typename Visit>
  static void for_each_size(const Node& node, Period time, Visit visit) {
    for (auto at = node.cores_since.begin(); at != node.cores_since.end(); ++at) {
      const auto next = std::next(at);
      const std::int64_t end = next == node.cores_since.end() ? kAllTime.end : next->first;
      visit(time.overlap_with({at->first, std::min(end, node.leaves)}),
            static_cast<double>(at->second));
    }
  }

  // `unknown` gets the times at which a host of unknown size was down.
  void add_to(CoreSteps& down, TimeSet& unknown) const {
    const auto add_beyond_whole = [&](Period time, double cores) {
      if (time.end <= time.begin) return;
      down.add(time, cores);
      for (const Period part : of_all_.parts_in(time)) down.add(part, -cores);
    };
    for (const Period time : of_all_.parts_in(period_)) capacity_.add_all_cores(down, time);
    for (const auto& [node, times] : of_nodes_) {
      for (const Period time : times.parts_in(period_))
        for_each_size(*node, time, add_beyond_whole);
    }
    // Where the nodes' sizes make the capacity, other hosts are no part of it.
    if (!capacity_.stated().cores && capacity_.is_known()) return;
    for (const auto& [name, other] : of_others_) {
      for (const Period time : other.times.parts_in(period_))
        other.cores ? add_beyond_whole(time, *other.cores) : unknown.add(time);
    }
  }

  // For how long, on average, the reservation's hosts were down during it.
  double mean_seconds_in(const Reservation& reservation) const {
    const std::vector<std::string> hosts = hosts_or_none(reservation.hosts);
    double seconds = 0;
    for (const std::string& host : hosts) {
      const auto of_node = of_nodes_.find(node_named(capacity_.nodes_, reservation.cluster, host));
      const auto of_other = of_others_.find(host);
      TimeSet times;
      for (const TimeSet* some :
           {&of_all_, of_node == of_nodes_.end() ? &of_all_ : &of_node->second,
            of_other == of_others_.end() ? &of_all_ : &of_other->second.times}) {
        for (const Period part : some->parts_in(reservation.time)) times.add(part);
      }
      for (const Period part : times.parts_in(reservation.time))
        seconds += static_cast<double>(part.length_s());
    }
    return hosts.empty() ? 0 : seconds / static_cast<double>(hosts.size());
  }

 private:
  struct OtherHost {
    TimeSet times;
    std::optional<double> cores;
  };

  void add(const Outage& outage) {
    const Period time = outage.time().overlap_with(period_);
    if (outage.hosts.empty() && outage.cluster.empty()) return of_all_.add(time);
    if (outage.hosts.empty()) {
      for (const auto& [name, node] : capacity_.nodes_) {
        if (node.first.cluster == outage.cluster) of_nodes_[&node].add(time);
      }
      return;
    }
    const std::vector<std::string> hosts = hosts_or_none(outage.hosts);
    for (const std::string& host : hosts) {
      if (const Node* node = node_named(capacity_.nodes_, outage.cluster, host)) {
        of_nodes_[node].add(time);
        continue;
      }
      OtherHost& other = of_others_[host];
      other.times.add(time);
      if (outage.core_count)
        other.cores = static_cast<double>(*outage.core_count) / static_cast<double>(hosts.size());
    }
  }

  const Capacity& capacity_;
  Period period_;
  TimeSet of_all_;
  std::map<const Node*, TimeSet> of_nodes_;
  std::map<std::string, OtherHost> of_others_;
};

Capacity::Capacity(CapacityFacts facts) : facts_(std::move(facts)) {
  std::ranges::stable_sort(facts_.nodes, {}, &NodeSize::since);
  // Only the first two know when a node left.
  for (const SizeSource source :
       {SizeSource::kImported, SizeSource::kScheduler, SizeSource::kRecorded}) {
    for (const NodeSize& entry : facts_.nodes) {
      if (entry.source != source || entry.cores == 0) continue;
      Node* node = node_named(nodes_, entry.cluster, entry.host);
      if (node == nullptr) node = &nodes_.emplace(short_host_name(entry.host), Node{entry})->second;
      if (node->first.source != source) continue;
      // A later row takes over from the one before, whenever that was to end.
      node->cores_since.erase(node->cores_since.lower_bound(entry.since), node->cores_since.end());
      node->cores_since[entry.since] = entry.cores;
      if (entry.until != kAllTime.end) node->cores_since[std::max(entry.until, entry.since)] = 0;
    }
  }
  for (const NodeSize& entry : facts_.nodes) {
    Node* node = entry.cores == 0 ? node_named(nodes_, entry.cluster, entry.host) : nullptr;
    if (node != nullptr) node->leaves = entry.until;
  }
  facts_.nodes = {};
}

void Capacity::note_run_on(std::string_view cluster, std::string_view host,
                           std::int64_t start_time) {
  if (facts_.stated.cores || nodes_.empty()) return;
  Node* const node = node_named(nodes_, cluster, host);
  if (node == nullptr) {
    unsized_hosts_.emplace(host);
  } else if (start_time < node->cores_since.begin()->first) {
    // It was at work before its size was first noted.
    node->cores_since.emplace(start_time, node->cores_since.begin()->second);
  }
}

void Capacity::add_all_cores(CoreSteps& steps, Period time) const {
  if (facts_.stated.cores) return steps.add(time, static_cast<double>(*facts_.stated.cores));
  for (const auto& [name, node] : nodes_)
    Downtimes::for_each_size(node, time,
                             [&](Period part, double cores) { steps.add(part, cores); });
}

std::vector<CapacityOfDay> Capacity::of_days(const std::vector<Period>& days) const {
  if (days.empty()) return {};
  const Period period{days.front().begin, days.back().end};
  CoreSteps all;
  add_all_cores(all, period);
  const Downtimes downtimes(*this, period);
  CoreSteps down;
  TimeSet unknown;
  downtimes.add_to(down, unknown);
  for (const Outage& outage : facts_.outages) {
    if ((outage.hosts.empty() && !is_known()) || is_of_unsized_cluster(outage))
      unknown.add(outage.time());
  }
  const std::vector<double> all_core_s = all.core_s_of(days);
  const std::vector<double> down_core_s = down.core_s_of(days);
  std::vector<CapacityOfDay> found(days.size());
  for (std::size_t i = 0; i < days.size(); ++i) {
    if (is_known()) found[i].all = all_core_s[i];
    if (unknown.parts_in(days[i]).empty()) found[i].down = down_core_s[i];
    if (facts_.reservations) found[i].reserved = 0;
  }
  if (!facts_.reservations) return found;
  for (const auto& [part, idle_core_s] : *facts_.reservations) {
    const auto day = std::ranges::upper_bound(days, part.time.begin, {}, &Period::end);
    std::optional<double>& reserved =
        found.at(static_cast<std::size_t>(day - days.begin())).reserved;
    const double lost =
        static_cast<double>(part.core_count.value_or(0)) * downtimes.mean_seconds_in(part);
    reserved =
        reserved && idle_core_s
            ? std::optional(*reserved + std::max(static_cast<double>(*idle_core_s) - lost, 0.0))
            : std::nullopt;
  }
  return found;
}

bool Capacity::is_of_unsized_cluster(const Outage& outage) const {
  return outage.hosts.empty() && !outage.cluster.empty() &&
         std::ranges::none_of(
             nodes_, [&](const auto& one) { return one.second.first.cluster == outage.cluster; });
}

bool Capacity::is_known() const {
  return facts_.stated.cores || (!nodes_.empty() && unsized_hosts_.empty());
}

std::string Capacity::doubt() const {
  if (!is_known()) {
    const std::vector<std::string> hosts(unsized_hosts_.begin(), unsized_hosts_.end());
    return fmt::format(
        "The capacity is unknown, as {}. List the nodes with `jobmeter node-size import`, or give "
        "`jobmeter report` the option `--cores`.",
        hosts.empty() ? "no node's size is known" : "no size is known for " + first_few(hosts));
  }
  std::set<std::string> unsized;
  for (const Outage& outage : facts_.outages) {
    if (is_of_unsized_cluster(outage)) unsized.insert("the nodes of " + outage.cluster);
    if (!facts_.stated.cores || outage.core_count) continue;
    for (const std::string& host : hosts_or_none(outage.hosts)) {
      if (node_named(nodes_, outage.cluster, host) == nullptr) unsized.insert(host);
    }
  }
  if (unsized.empty()) return "";
  return fmt::format(
      "How much was down is unknown, as no size is known for {}. List the nodes with `jobmeter "
      "node-size import`.",
      first_few(std::vector(unsized.begin(), unsized.end())));
}

}  // namespace jobmeter
