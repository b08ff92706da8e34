#include "reconciler/analysis/utilisation.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/host_names.h"
#include "reconciler/model/hosts.h"
#include "reconciler/model/wording.h"

namespace jobmeter {

Utilisation::Utilisation(const ClusterSize& size, Period period, const Calendar& calendar)
    : cores_(size.cores),
      gpus_(size.gpus),
      period_(period),
      calendar_(calendar),
      days_(GroupBy::kDay, {period}, calendar) {
  for (const bool imported : {true, false}) {
    for (const NodeSize& entry : size.nodes) {
      if (entry.imported != imported || entry.cores == 0) continue;
      Node* node = node_named(entry.cluster, entry.host);
      if (node == nullptr) node = &nodes_.emplace(short_host_name(entry.host), Node{entry})->second;
      if (node->first.imported == imported) node->cores_since[entry.since] = entry.cores;
    }
  }
}

Utilisation::Node* Utilisation::node_named(std::string_view cluster, std::string_view host) {
  for (auto [entry, end] = nodes_.equal_range(short_host_name(host)); entry != end; ++entry) {
    const NodeSize& known = entry->second.first;
    if (same_but_for_domain(known.host, host) &&
        (known.cluster.empty() || known.cluster == cluster))
      return &entry->second;
  }
  return nullptr;
}

void Utilisation::add(const ReportedRun& run) {
  if (run.end_time < period_.begin || run.start_time >= period_.end) return;
  days_.add(run);
  if (cores_ || nodes_.empty()) return;
  for (const HostCores& host : hosts_in(run.hosts)) {
    Node* const node = node_named(run.cluster, host.host);
    if (node == nullptr) {
      unsized_hosts_.emplace(host.host);
    } else if (run.start_time < node->cores_since.begin()->first) {
      // It was at work before its size was first noted.
      node->cores_since.emplace(run.start_time, node->cores_since.begin()->second);
    }
  }
}

std::optional<double> Utilisation::capacity_core_s(Period period) const {
  if (cores_) return static_cast<double>(*cores_) * static_cast<double>(period.end - period.begin);
  if (nodes_.empty() || !unsized_hosts_.empty()) return std::nullopt;
  double core_s = 0;
  for (const auto& entry : nodes_) {
    std::int64_t cores_before = 0;
    for (const auto& [since, cores] : entry.second.cores_since) {
      const std::int64_t seconds = period.end - std::clamp(since, period.begin, period.end);
      core_s += static_cast<double>(cores - cores_before) * static_cast<double>(seconds);
      cores_before = cores;
    }
  }
  return core_s;
}

UtilisationRow Utilisation::row_of(Period period) const {
  if (period.begin >= period.end) return {};
  UtilisationRow row{calendar_.day(period.begin), calendar_.day(period.end - 1),
                     capacity_core_s(period)};
  if (gpus_) {
    row.capacity_gpu_s =
        static_cast<double>(*gpus_) * static_cast<double>(period.end - period.begin);
  }
  const UsageTable::Rows& days = days_.rows();
  Sum cpu_s;
  for (auto day = days.lower_bound(row.first_day); day != days.end() && day->first <= row.last_day;
       ++day) {
    row.occupied_core_s += day->second.occupied_core_s;
    row.gpu_s += day->second.gpu_s.or_zero();
    if (day->second.cpu_s.value) cpu_s.add(*day->second.cpu_s.value);
  }
  row.cpu_s = row.occupied_core_s > 0 ? cpu_s.value : cpu_s.or_zero();
  return row;
}

std::vector<UtilisationRow> Utilisation::rows(GroupBy by) const {
  std::vector<UtilisationRow> found;
  for (std::int64_t time = period_.begin; time < period_.end;) {
    const Period whole = by == GroupBy::kDay
                             ? calendar_.day_around(time)
                             : calendar_.period(calendar_.month(time)).value_or(period_);
    found.push_back(row_of({time, std::min(whole.end, period_.end)}));
    time = whole.end;
  }
  return found;
}

std::string Utilisation::doubt() const {
  if (cores_ || (!nodes_.empty() && unsized_hosts_.empty())) return "";
  const std::vector<std::string> hosts(unsized_hosts_.begin(), unsized_hosts_.end());
  return fmt::format(
      "The capacity is unknown, as {}. Give --cores, or list the nodes with `jobmeter node-size "
      "import`.",
      hosts.empty() ? "no node's size is known" : "no size is known for " + first_few(hosts));
}

}  // namespace jobmeter
