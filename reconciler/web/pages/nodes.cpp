#include <fmt/format.h>

#include <algorithm>

#include "reconciler/answers/slow_nodes.h"
#include "reconciler/model/wording.h"
#include "reconciler/output/charts.h"
#include "reconciler/output/report_charts.h"
#include "reconciler/store/covered_runs.h"
#include "reconciler/store/run_periods.h"
#include "reconciler/web/pages/forms.h"
#include "reconciler/web/pages/frame.h"
#include "reconciler/web/pages/handlers.h"

namespace jobmeter {
namespace {

constexpr std::size_t kMostNodeRows = 50;
constexpr std::int64_t kSlowedRunsOnAPage = 50;

Column cluster_column(const Request& request) {
  return {"cluster", request.database().clusters().size() > 1 ? "Cluster" : ""};
}

Html first_node_rows(const std::vector<Column>& columns, std::vector<std::vector<Cell>> rows,
                     std::string_view command) {
  if (rows.empty()) return {};
  const std::size_t all = rows.size();
  rows.resize(std::min(all, kMostNodeRows));
  return html_table(columns, rows, "spaced") +
         (all > rows.size() ? html_note(html("These are {} of {}. <code>{}</code> lists all.",
                                             rows.size(), all, command))
                            : Html());
}

Html slow_nodes_part(const Request& request, const SlowNodeReport& report) {
  const Calendar& calendar = request.database().calendar();
  std::vector<std::vector<Cell>> rows;
  for (const NodeRank& node : report.nodes) {
    if (node.slowed.empty()) continue;
    rows.push_back(
        {node.cluster, node.host, node.chassis, name_of(node.status), node.mhz, node.peer_mhz,
         node.slow_since
             ? Cell(calendar.day(*node.slow_since) + (node.may_be_slow_longer ? " or earlier" : ""))
             : Cell(),
         std::ssize(node.slowed)});
  }
  return slow_nodes_chart(report, calendar) +
         first_node_rows({cluster_column(request), "Node", "Chassis", "Status", "MHz", "Peers' MHz",
                          "Since", "Runs slowed"},
                         rows, "jobmeter nodes --slow");
}

Html slowed_runs_section(const Request& request, const SlowNodeReport& report) {
  const std::int64_t last_page = std::max<std::int64_t>(
      (std::ssize(report.slowed) + kSlowedRunsOnAPage - 1) / kSlowedRunsOnAPage, 1);
  const std::int64_t page = page_parameter(request, last_page);
  if (report.slowed.empty()) return {};
  std::vector<std::vector<Cell>> rows;
  for (auto run = report.slowed.rbegin() + (page - 1) * kSlowedRunsOnAPage;
       run != report.slowed.rend() && std::ssize(rows) < kSlowedRunsOnAPage; ++run) {
    rows.push_back({Cell(run->job_id)
                        .linked_to(job_url(request, {run->job_id, run->cluster, run->start_time})),
                    run->user, run->host, request.database().calendar().date_time(run->start_time),
                    run->mhz, run->normal_mhz});
  }
  return html_section(
      "slowed", "Runs that were slowed",
      html_note(fmt::format("{} in all, counted on each slow node, the latest first.",
                            report.slowed.size())) +
          list_pager(request, page, last_page, "slowed") +
          html_table({"Job", "User", "Node", "Started", "MHz", "Normal MHz"}, rows) +
          html_note(html_sentence("`jobmeter waive --slowed` takes such runs off the bill.")));
}

Html coverage_chart(const CoverageTable& table) {
  std::map<std::string, Coverage> days;
  Coverage all;
  for (const auto& [key, coverage] : table) {
    days[key.day] += coverage;
    all += coverage;
  }
  std::vector<Bar> bars;
  bars.reserve(days.size());
  for (const auto& [day, one] : days) {
    bars.push_back({day,
                    {static_cast<double>(one.measured), static_cast<double>(one.partial),
                     static_cast<double>(one.missing)}});
  }
  return html_note(fmt::format("Runs, counted on each of their nodes, on the days on which any "
                               "ended. {:.1f}% were measured.",
                               all.shown_percent())) +
         standing_bars({{"Measured", "measured"}, {"With gaps", "logged"}, {"No record", "slow"}},
                       bars, 5);
}

Html silent_nodes_advice(const CoverageTable& table) {
  std::vector<std::string> names;
  for (const SilentNode& node : silent_nodes(table))
    names.push_back(
        fmt::format("{} ({})", node.since.host,
                    node.reported_before ? "since " + node.since.day : "in all of this period"));
  if (names.empty()) return {};
  return html(
      "<p class=\"advice\">No records come from {}. Run <code>jobmeter-node doctor</code> "
      "there.</p>\n",
      first_few(names));
}

Html least_covered_nodes(const Request& request, const CoverageTable& table) {
  const CoverageTable by_node = summed_over(table, &NodeDay::day);
  std::vector<std::pair<NodeDay, Coverage>> nodes(by_node.begin(), by_node.end());
  std::ranges::stable_sort(nodes, {},
                           [](const auto& one) { return one.second.measured_percent(); });
  std::vector<std::vector<Cell>> rows;
  for (const auto& [node, coverage] : nodes) {
    if (coverage.measured == coverage.runs()) continue;
    std::vector<std::string> gaps;
    gaps.reserve(coverage.gaps.size());
    for (const auto& [gap, count] : coverage.gaps)
      gaps.push_back(fmt::format("{} ({})", gap, count));
    rows.push_back({node.cluster, node.host, Cell::decimal(coverage.shown_percent(), 1),
                    coverage.runs(), coverage.partial, coverage.missing,
                    fmt::to_string(fmt::join(gaps, ", "))});
  }
  return first_node_rows(
      {cluster_column(request), "Node", "Measured, %", "Runs", "With gaps", "No record", "Gaps"},
      rows, "jobmeter coverage --by node --problems");
}

Html nodes_body(const Request& request, Period period, const std::optional<std::string>& cluster) {
  CoverageTable table;
  for_each_covered_run(request.database(), period, cluster,
                       [&](const CoveredRun& run) { count_run(table, run); });
  if (table.empty()) return empty_state("No run ended in this period.", "Choose other dates.");
  table = with_node_names(table);
  if (std::ranges::all_of(
          table, [](const auto& row) { return row.second.missing == row.second.runs(); })) {
    return empty_state("No node has sent a record of these runs.",
                       "Run `jobmeter-node install` on the nodes, and give `jobmeter reconcile` "
                       "their records with `--records`.");
  }
  const SlowNodeReport report =
      slow_node_report(request.database(), period, cluster, request.site.chassis_map);
  return html_section("slow-nodes", "Slow nodes", slow_nodes_part(request, report)) +
         slowed_runs_section(request, report) +
         html_section("coverage", "Coverage",
                      silent_nodes_advice(table) + coverage_chart(table) +
                          least_covered_nodes(request, table));
}

}  // namespace

Response answer_nodes(const Request& request) {
  if (!request.scope().is_administrator) throw HttpError(404, "there is no such page");
  const Database& database = request.database();
  Period period = period_or_recent_days(request);
  if (!request.parameter("from") && !request.parameter("month"))
    period = latest_days_of(database, period, kMostRunsOfNodes);
  std::vector<std::string> clusters;
  for (const Cluster& one : database.clusters()) clusters.push_back(one.name);
  const auto cluster = parameter_among(request, "cluster", clusters);
  Html fields = period_fields(period, database.calendar());
  clusters.emplace(clusters.begin());
  if (clusters.size() > 2) fields += choice_field(request.query, "cluster", "Cluster", clusters);
  return framed_page(
      request, "/nodes", "Nodes",
      html_header({}, "Nodes", "Which nodes are slow, and which do not measure their jobs.") +
          html_caveats(caveats_on_runs(database, period, "these figures may be partial")) +
          filter_form(page_url(request, "/nodes"), fields) + nodes_body(request, period, cluster));
}

}  // namespace jobmeter
