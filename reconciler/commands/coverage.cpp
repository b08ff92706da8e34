#include <fmt/format.h>

#include <iostream>

#include "parsers/text.h"
#include "parsers/values.h"
#include "reconciler/commands/commands.h"
#include "reconciler/commands/recent_period.h"
#include "reconciler/model/hosts.h"
#include "reconciler/model/wording.h"
#include "reconciler/store/covered_runs.h"

namespace jobmeter {
namespace {

std::string counted_gaps(const std::map<std::string, std::int64_t>& gaps) {
  std::vector<std::string> parts;
  parts.reserve(gaps.size());
  for (const auto& [gap, count] : gaps) parts.push_back(fmt::format("{}:{}", gap, count));
  return fmt::to_string(fmt::join(parts, " "));
}

void list_coverage(const Arguments& arguments, const CoverageTable& table, bool several_clusters) {
  const auto by = arguments.one_of("by", {"node", "day"});
  Listing listing(std::cout, arguments.format(),
                  {{"cluster", several_clusters ? "cluster" : ""},
                   {"host", by == "day" ? "" : "host"},
                   {"day", by == "node" ? "" : "day"},
                   "runs",
                   "measured",
                   "partial",
                   "missing",
                   {"measured_percent", "measured %"},
                   "gaps",
                   {"energy_gaps", "energy gaps"}});
  const auto unless_empty = [](const std::string& text) {
    return text.empty() ? Cell() : Cell(text);
  };
  const CoverageTable rows =
      by ? summed_over(table, by == "node" ? &NodeDay::day : &NodeDay::host) : table;
  for (const auto& [key, coverage] : rows) {
    const bool is_whole = coverage.measured == coverage.runs() && coverage.energy_gaps.empty();
    if (is_whole && arguments.has("problems")) continue;
    listing.add({key.cluster, unless_empty(key.host), unless_empty(key.day), coverage.runs(),
                 coverage.measured, coverage.partial, coverage.missing,
                 Cell::decimal(coverage.shown_percent(), 1), counted_gaps(coverage.gaps),
                 counted_gaps(coverage.energy_gaps)});
  }
  listing.finish();
}

void summarise_coverage(const CoverageTable& table, const std::string& period) {
  Coverage all;
  for (const auto& [key, coverage] : table) all += coverage;
  std::cout << fmt::format(
      "\nRuns that ended {}, counted on each of their nodes: {} measured ({:.1f}%), {} with gaps, "
      "{} without a record.\n",
      period, all.measured, all.shown_percent(), all.partial, all.missing);
  if (all.missing == all.runs()) {
    std::cout << "There are no node records. Are the hooks installed, and does reconcile get "
                 "--records?\n";
    return;
  }
  std::vector<std::string> stopped;
  std::vector<std::string> never;
  for (const SilentNode& node : silent_nodes(table)) {
    if (node.reported_before) {
      stopped.push_back(fmt::format("{} (since {})", node.since.host, node.since.day));
    } else {
      never.push_back(node.since.host);
    }
  }
  if (!stopped.empty())
    std::cout << printable("Records have stopped: " + first_few(stopped)) << '\n';
  if (!never.empty()) std::cout << printable("No record at all: " + first_few(never)) << '\n';
  if (!stopped.empty() || !never.empty()) std::cout << "Run `jobmeter-node doctor` there.\n";
}

std::optional<double> least_percent(const Arguments& arguments) {
  const auto text = arguments.get("fail-below");
  if (!text) return std::nullopt;
  const auto percent =
      parse_decimal(text->substr(0, text->size() - (text->ends_with('%') ? 1 : 0)));
  if (percent >= 0 && percent <= 100) return percent;
  throw UsageError(fmt::format("--fail-below takes a percentage, not \"{}\"", *text));
}

int check_threshold(const CoverageTable& table, double percent) {
  std::vector<std::string> below;
  for (const auto& [key, coverage] : summed_over(table, &NodeDay::day)) {
    if (coverage.measured_percent() < percent) below.push_back(key.host);
  }
  if (below.empty()) return kExitDone;
  report_error(fmt::format("under {:g}% of runs were measured on {}", percent, first_few(below)));
  return kExitFailed;
}

int run_coverage(const Arguments& arguments) {
  const auto percent = least_percent(arguments);
  const Database database = open_database(arguments, Database::Access::kRead);
  const Period period = recent_period(arguments, database);
  CoverageTable table;
  for_each_covered_run(database, period, arguments.get("cluster"),
                       [&](const CoveredRun& run) { count_run(table, run); });
  table = with_node_names(table);
  if (const auto host = arguments.get("host")) {
    std::erase_if(table,
                  [&](const auto& row) { return !same_but_for_domain(row.first.host, *host); });
  }
  list_coverage(arguments, table, database.clusters().size() > 1);
  const std::string when = describe(period, database.calendar());
  if (table.empty()) {
    warn(fmt::format("no run ended {}{}", when, arguments.has("host") ? " on that node" : ""));
  } else if (arguments.format() == Format::kTable) {
    summarise_coverage(table, when);
  }
  return percent ? check_threshold(table, *percent) : kExitDone;
}

}  // namespace

std::vector<Command> coverage_commands() {
  return {{.name = "coverage",
           .summary = "Show how many runs were measured, per node and day",
           .details =
               "A run counts on each of its nodes, on the day it ended: as measured, as partial "
               "(its record has gaps) or as missing (there is no record). Without --from or "
               "--month, it covers the 31 days up to the latest run.",
           .options = recent_period_options(
               {{"host", "NAME", "only this node"},
                {"by", "node|day", "a row for each node, or for each day"},
                {"problems", "", "only rows with gaps or missing records"},
                {"fail-below", "PERCENT", "exit 1 if a node measured less of its runs"}}),
           .run = run_coverage}};
}

}  // namespace jobmeter
