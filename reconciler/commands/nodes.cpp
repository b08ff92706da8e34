#include <fmt/format.h>

#include <algorithm>
#include <iostream>
#include <set>

#include "parsers/text.h"
#include "reconciler/answers/slow_nodes.h"
#include "reconciler/commands/chassis_map.h"
#include "reconciler/commands/commands.h"
#include "reconciler/commands/recent_period.h"
#include "reconciler/output/billing_cells.h"

namespace jobmeter {
namespace {

constexpr std::size_t kSlowedRunsShown = 20;

struct NodesView {
  const SlowNodeReport& report;
  const Calendar& calendar;
  Format format;
  bool several_clusters;
  bool only_slow;

  Column cluster_column() const { return {"cluster", several_clusters ? "cluster" : ""}; }
  Cell time(std::optional<std::int64_t> seconds) const { return time_cell(seconds, calendar); }
};

Cell percent_of(std::optional<std::int64_t> part, std::optional<std::int64_t> whole) {
  if (!part || !whole) return {};
  return Cell::decimal(100.0 * static_cast<double>(*part) / static_cast<double>(*whole), 0);
}

void list_nodes(const NodesView& view) {
  Listing listing(std::cout, view.format,
                  {view.cluster_column(),
                   "host",
                   "chassis",
                   "status",
                   {"mhz", "MHz"},
                   {"peer_mhz", ""},
                   {"peer_percent", "% of peers"},
                   {"past_mhz", ""},
                   {"past_percent", "% of past"},
                   {"limit_mhz", ""},
                   {"throttle_events", "throttled"},
                   {"power_limit_w", "limit W"},
                   "runs",
                   {"slowed_runs", "slowed"},
                   {"slow_since", ""},
                   {"reason", ""},
                   {"cpu_model", "model"}});
  for (const NodeRank& node : view.report.nodes) {
    if (view.only_slow && node.slowed.empty()) continue;
    listing.add({node.cluster, node.host, node.chassis, name_of(node.status), node.mhz,
                 node.peer_mhz, percent_of(node.mhz, node.peer_mhz), node.past_mhz,
                 percent_of(node.mhz, node.past_mhz), node.limit_mhz, node.throttle_events,
                 node.power_limit_w, node.runs, std::ssize(node.slowed), view.time(node.slow_since),
                 node.reason.empty() ? Cell() : Cell(node.reason), node.model});
  }
  listing.finish();
}

void list_chassis(const NodesView& view) {
  Listing listing(std::cout, view.format,
                  {view.cluster_column(),
                   "chassis",
                   "nodes",
                   {"slow_nodes", "slow"},
                   {"lowest_mhz", "lowest MHz"},
                   {"highest_mhz", "highest MHz"},
                   {"slow_hosts", "slow hosts"}});
  for (const ChassisGroup& group : group_by_chassis(view.report)) {
    const NodeRank& first = *group.nodes.front();
    if (group.slow.empty() && (view.only_slow || !first.chassis)) continue;
    std::set<std::int64_t> mhz;
    for (const NodeRank* node : group.nodes) {
      if (node->mhz) mhz.insert(*node->mhz);
    }
    std::set<std::string> hosts;
    for (const NodeRank* node : group.slow) hosts.insert(node->host);
    listing.add({first.cluster, first.chassis, std::ssize(group.nodes), std::ssize(group.slow),
                 mhz.empty() ? Cell() : Cell(*mhz.begin()),
                 mhz.empty() ? Cell() : Cell(*mhz.rbegin()),
                 fmt::to_string(fmt::join(hosts, " "))});
  }
  listing.finish();
}

void list_slowed_runs(const NodesView& view, std::size_t latest) {
  Listing listing(std::cout, view.format,
                  {{"run_key", ""},
                   view.cluster_column(),
                   {"job_id", "job"},
                   "user",
                   "host",
                   {"start_time", "start"},
                   {"end_time", "end"},
                   {"mhz", "MHz"},
                   {"normal_mhz", "normal MHz"}});
  const std::vector<SlowedRun>& runs = view.report.slowed;
  for (std::size_t i = runs.size() - std::min(latest, runs.size()); i < runs.size(); ++i) {
    const SlowedRun& run = runs[i];
    listing.add({run.run_key, run.cluster, run.job_id, run.user, run.host,
                 view.time(run.start_time), view.time(run.end_time), run.mhz, run.normal_mhz});
  }
  listing.finish();
}

// What matters most comes last, where a long table leaves it on the screen.
void conclude(const NodesView& view, const std::string& period) {
  const std::vector<NodeRank>& nodes = view.report.nodes;
  if (!view.report.slowed.empty()) {
    const bool all = view.report.slowed.size() <= kSlowedRunsShown;
    std::cout << (all ? "\nRuns that were slowed:\n"
                      : "\nThe latest runs that were slowed (--runs lists all):\n");
    list_slowed_runs(view, kSlowedRunsShown);
  }
  const auto count = [&](NodeStatus status) {
    return std::count_if(nodes.begin(), nodes.end(),
                         [&](const NodeRank& node) { return node.status == status; });
  };
  std::cout << fmt::format(
      "\nBy the runs that ended {}: {} slow, {} recovered, {} ok, {} unknown.\n", period,
      count(NodeStatus::kSlow), count(NodeStatus::kRecovered), count(NodeStatus::kOk),
      count(NodeStatus::kUnknown));
  if (count(NodeStatus::kUnknown) > 0) {
    std::cout << "An unknown node had no busy run with a measured frequency.\n";
  }
  for (const std::string& finding : slow_node_findings(view.report, view.calendar)) {
    std::cout << printable(finding) << '\n';
  }
}

int run_nodes(const Arguments& arguments) {
  const bool by_chassis = arguments.one_of("by", {"node", "chassis"}) == "chassis";
  if (by_chassis && arguments.has("runs")) throw UsageError("give either --runs or --by");
  const auto map_file = arguments.get("chassis-map");
  const Database database = open_database(arguments, Database::Access::kRead);
  const Period period = recent_period(arguments, database);
  const SlowNodeReport report =
      slow_node_report(database, period, arguments.get("cluster"),
                       map_file ? read_chassis_map(*map_file) : ChassisMap());
  const NodesView view{report, database.calendar(), arguments.format(),
                       database.clusters().size() > 1, arguments.has("slow")};
  if (arguments.has("runs")) {
    list_slowed_runs(view, report.slowed.size());
  } else {
    by_chassis ? list_chassis(view) : list_nodes(view);
  }
  const std::string when = describe(period, database.calendar());
  if (report.nodes.empty()) {
    warn(fmt::format("there are no node records of runs that ended {}; see `jobmeter coverage`",
                     when));
  } else if (view.format == Format::kTable && !arguments.has("runs")) {
    conclude(view, when);
  }
  return kExitDone;
}

}  // namespace

std::vector<Command> hardware_commands() {
  return {{.name = "nodes",
           .summary = "Rank nodes by speed, and find slow nodes and chassis",
           .details =
               "Each node's frequency under load is compared with what its CPU is built for, with "
               "other nodes of its model, and with its own past. Without --from or --month, it "
               "covers the 31 days up to the latest run.",
           .options = recent_period_options(
               {{"slow", "", "only nodes that are or were slow"},
                {"by", "node|chassis", "a row for each node (default), or for each chassis"},
                {"runs", "", "list the runs that were slowed instead"},
                {.name = "chassis-map",
                 .value_name = "FILE",
                 .help = "CSV with the columns host and chassis; overrides what nodes report",
                 .from_config = true}}),
           .run = run_nodes}};
}

}  // namespace jobmeter
