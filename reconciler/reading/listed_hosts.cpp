#include "reconciler/reading/listed_hosts.h"

#include <algorithm>
#include <map>
#include <set>

#include "reconciler/model/hosts.h"
#include "reconciler/store/day_summaries.h"
#include "reconciler/store/events.h"
#include "reconciler/store/listed_hosts.h"

namespace jobmeter {
namespace {

// From when each host is other than it was thought to be.
using HostChanges = std::map<std::string_view, std::int64_t>;

void mark_runs_on_changed_hosts(Database& database, const Cluster& cluster,
                                const HostChanges& changes) {
  std::int64_t earliest = INT64_MAX;
  for (const auto& [host, since] : changes) earliest = std::min(earliest, since);
  EventTable jobs(database, cluster.id);
  std::set<std::int64_t> days;
  if (changes.empty()) return;
  for_each_placed_run(database, cluster, earliest, [&](const PlacedRun& run) {
    const bool is_touched = std::ranges::any_of(hosts_in(run.hosts), [&](const HostCores& node) {
      const auto change = changes.find(node.host);
      return change != changes.end() && run.start_time >= change->second;
    });
    if (is_touched) days.insert(day_of(run.end_time));
    if (is_touched && run.has_logged_energy) jobs.mark(run.id_on_nodes);
  });
  DayTable table(database, cluster.id);
  for (const std::int64_t day : days) table.mark_day(day);
}

}  // namespace

void note_listed_hosts(Database& database, const Cluster& cluster,
                       std::span<const ListedHost> hosts, std::int64_t now) {
  const auto known = with_listed_hosts(database, cluster).listed_hosts;
  if (hosts.empty()) return;  // That is no word that all have left.
  std::set<std::string> gone = present_hosts(database, cluster);
  HostChanges changes;
  for (const ListedHost& host : hosts) {
    const bool was_present = gone.erase(host.name) > 0;
    const ListedHost* latest = known->at(host.name, INT64_MAX);
    if (!was_present || *latest != host) changes[host.name] = latest == nullptr ? INT64_MIN : now;
  }
  if (changes.empty() && gone.empty()) return;
  database.transaction([&] {
    for (const ListedHost& host : hosts) {
      const auto change = changes.find(host.name);
      if (change == changes.end()) continue;
      add_listed_host(database, cluster, host, change->second,
                      known->empty() ? std::nullopt : std::optional(now));
    }
    for (const std::string& name : gone) retire_listed_host(database, cluster, name, now);
    mark_runs_on_changed_hosts(database, cluster, changes);
  });
}

}  // namespace jobmeter
