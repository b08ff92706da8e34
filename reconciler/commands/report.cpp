#include <fmt/format.h>

#include <algorithm>

#include "parsers/text.h"
#include "reconciler/answers/missing_input.h"
#include "reconciler/answers/report_periods.h"
#include "reconciler/charging/priced_runs.h"
#include "reconciler/commands/billing_options.h"
#include "reconciler/commands/chassis_map.h"
#include "reconciler/commands/commands.h"
#include "reconciler/commands/period.h"
#include "reconciler/commands/remote.h"
#include "reconciler/model/names.h"
#include "reconciler/output/html.h"
#include "reconciler/output/report_page.h"
#include "reconciler/store/node_sizes.h"
#include "reconciler/store/policy.h"
#include "reconciler/store/priced_days.h"

namespace jobmeter {
namespace {

struct RunFilterOption {
  const char* name;
  std::string_view (*of)(const ReportedRun&);
};
template <auto Field>
std::string_view field_of(const ReportedRun& run) {
  return run.*Field;
}

constexpr std::array<RunFilterOption, 7> kRunFilterOptions = {
    {{"user", field_of<&ReportedRun::user>},
     {"group", field_of<&ReportedRun::group>},
     {"account", field_of<&ReportedRun::account>},
     {"payer", field_of<&ReportedRun::payer>},
     {"queue", field_of<&ReportedRun::queue>},
     {"cluster", field_of<&ReportedRun::cluster>},
     {"ended-by",
      [](const ReportedRun& run) -> std::string_view { return name_of(run.ended_by); }}}};

// The runs that a command's options choose.
class ChosenRuns {
 public:
  explicit ChosenRuns(const Arguments& arguments)
      : database(open_database(arguments, Database::Access::kRead)),
        policy(policy_of(database)),
        unit(arguments.has("unit") ? Currency{unit_option(arguments, policy.currency)}
                                   : policy.currency),
        window{chosen_period(arguments, database.calendar()).value_or(kAllTime),
               arguments.has("at-end")} {
    arguments.one_of("ended-by", {kEndedByNames.begin(), kEndedByNames.end()});
    warn_of_unused_unit(policy, unit.code);
    if (has_pending_prices(database)) {
      warn("a reconcile is under way or was interrupted, so these figures may be partial");
    }
    for (const std::string& warning : unread_file_warnings(database, window.period)) warn(warning);
    for (const RunFilterOption& option : kRunFilterOptions) {
      if (const auto value = arguments.get(option.name)) filters_.emplace_back(option, *value);
    }
  }

  void for_each(const ReportWindow& part, bool by_node,
                const std::function<void(const ReportedRun&)>& visit) const {
    bool any = false;
    for_each_reported_run(database, part.period, by_node, policy, unit.code,
                          [&](const ReportedRun& run) {
                            for (const auto& filter : filters_) {
                              if (filter.first.of(run) != filter.second) return;
                            }
                            any = true;
                            visit(run);
                          });
    if (!any && part.period.end == window.period.end) warn("no run matches");
  }

  std::string selection() const {
    std::string text;
    for (const auto& [option, value] : filters_) {
      text += fmt::format("Only {} {}. ", option.name, value);
    }
    return text;
  }

  const Database database;
  const Policy& policy;
  const Currency unit;  // Of the costs.
  const ReportWindow window;

 private:
  std::vector<std::pair<RunFilterOption, std::string>> filters_;
};

GroupBy group_by_option(const Arguments& arguments) {
  const auto name = arguments.one_of("by", {kGroupByNames.begin(), kGroupByNames.end()});
  return value_named<GroupBy>(name.value_or("user"));
}

UsageTable usage_by(GroupBy by, const ChosenRuns& runs, const ReportWindow& window) {
  UsageTable usage(by, window, runs.database.calendar());
  runs.for_each(window, by == GroupBy::kNode, [&](const ReportedRun& run) { usage.add(run); });
  return usage;
}

ClusterSize cluster_size(const Arguments& arguments, const Database& database) {
  ClusterSize size{arguments.count("cores"), arguments.count("gpus"), read_node_sizes(database)};
  if (const auto cluster = arguments.get("cluster")) {
    std::erase_if(size.nodes, [&](const NodeSize& node) {
      return !node.cluster.empty() && node.cluster != *cluster;
    });
  }
  return size;
}

// A table for one period, and what its reader must know.
struct RemarkedTable {
  ReportTable table;
  std::string remark;
};

int print_report(const Arguments& arguments, const ChosenRuns& runs, const std::string& title,
                 const std::function<RemarkedTable(const ReportWindow&)>& make) {
  const std::optional<ReportWindow> before =
      arguments.has("compare") ? window_before(runs.window, runs.database.calendar())
                               : std::nullopt;
  if (arguments.has("compare") && !before)
    throw UsageError("--compare needs --month, or both --from and --to");
  auto [table, remark] = make(runs.window);
  if (before) {
    table = beside_previous(table, make(*before).table);
    remark = explain_brackets(runs.database, *before) + remark;
  }
  while (remark.ends_with(' ')) remark.pop_back();
  const std::string format = arguments.page_format();
  if (format == "html") {
    *arguments.out << html_page_start(title) << html_header({}, title, runs.selection() + remark)
                   << html_table(table.columns, table.rows_and_total(),
                                 table.total ? "dense totalled" : "dense")
                   << html_page_end();
    return kExitDone;
  }
  Listing listing(*arguments.out, arguments.format(), table.columns);
  for (const auto& row : format == "table" ? table.rows_and_total() : table.rows) listing.add(row);
  listing.finish();
  if (format == "table" && !remark.empty()) *arguments.out << '\n' << printable(remark) << '\n';
  return kExitDone;
}

// Before the database is opened, so that a slip in the options is told first.
void check_report_options(const Arguments& arguments) {
  arguments.page_format();
  const std::string by = arguments.get("by").value_or("");
  if (arguments.has("compare") && (by == "day" || by == "month"))
    throw UsageError("--compare does not go with --by " + by);
}

int print_report_page(const Arguments& arguments, const ChosenRuns& runs, GroupBy by) {
  ChassisMap chassis_map = arguments.site != nullptr ? arguments.site->chassis_map : ChassisMap();
  if (const auto file = arguments.get("chassis-map")) chassis_map = read_chassis_map(*file);
  const UsageReport report =
      make_usage_report(runs.database, {.by = by,
                                        .window = runs.window,
                                        .unit = runs.unit,
                                        .selection = runs.selection(),
                                        .for_each_run =
                                            [&](const ReportWindow& window, const auto& visit) {
                                              runs.for_each(window, by == GroupBy::kNode, visit);
                                            },
                                        .of_all_users = sees_everything(runs.database),
                                        .size = cluster_size(arguments, runs.database),

                                        // A part of the runs would give nodes the wrong peers.
                                        .with_slow_nodes = sees_everything(runs.database),
                                        .cluster = arguments.get("cluster"),
                                        .chassis_map = chassis_map});
  *arguments.out << html_page_start("Cluster usage: " + report.title)
                 << html_header("Cluster usage", report.title, report.note) << report.body()
                 << html_page_end();
  return kExitDone;
}

int run_report(const Arguments& arguments) {
  check_report_options(arguments);
  const GroupBy by = group_by_option(arguments);
  const ChosenRuns runs(arguments);
  if (arguments.page_format() == "html") return print_report_page(arguments, runs, by);
  return print_report(arguments, runs, "", [&](const ReportWindow& window) {
    const UsageTable usage = usage_by(by, runs, window);
    return RemarkedTable{usage_report(usage, runs.unit), usage.total().explain_co2e()};
  });
}

int run_report_missed(const Arguments& arguments) {
  check_report_options(arguments);
  const GroupBy by = group_by_option(arguments);
  const ChosenRuns runs(arguments);
  return print_report(arguments, runs, "CPU hours that the scheduler missed",
                      [&](const ReportWindow& window) {
                        return RemarkedTable{missed_report(usage_by(by, runs, window)), ""};
                      });
}

int run_report_waste(const Arguments& arguments) {
  check_report_options(arguments);
  const std::int64_t below = arguments.count("below").value_or(kWastefulBelowPercent);
  if (below > 100) throw UsageError("--below takes a percentage up to 100");
  const auto only = arguments.one_of("of", {kWastedNames.begin(), kWastedNames.end()});
  WasteFinder waste(below, static_cast<std::size_t>(arguments.count("limit").value_or(20)),
                    only ? std::optional(value_named<Wasted>(*only)) : std::nullopt);
  const ChosenRuns runs(arguments);
  return print_report(arguments, runs, "Jobs that waste what they hold",
                      [&](const ReportWindow& window) {
                        runs.for_each(window, false, [&](const ReportedRun& run) {
                          if (portion_in(window, run).ends) waste.add(run);
                        });
                        return RemarkedTable{waste_report(waste, runs.unit), waste.summary()};
                      });
}

int run_report_waits(const Arguments& arguments) {
  check_report_options(arguments);
  WaitsBy by = WaitsBy::kBoth;
  if (const auto name = arguments.one_of("by", {"queue", "size"}))
    by = *name == "queue" ? WaitsBy::kQueue : WaitsBy::kSize;
  const ChosenRuns runs(arguments);
  return print_report(arguments, runs, "How long runs waited", [&](const ReportWindow& window) {
    Waits waits;
    runs.for_each(window, false, [&](const ReportedRun& run) {
      if (portion_in(window, run).ends) waits.add(run);
    });
    return RemarkedTable{waits_report(waits, by), ""};
  });
}

int run_report_utilisation(const Arguments& arguments) {
  check_report_options(arguments);
  std::optional<GroupBy> by;
  if (const auto name = arguments.one_of("by", {"day", "month"})) by = value_named<GroupBy>(*name);
  const ChosenRuns runs(arguments);
  const ClusterSize size = cluster_size(arguments, runs.database);
  return print_report(arguments, runs, "Utilisation", [&](const ReportWindow& window) {
    Utilisation utilisation(size, logged_part(runs.database, window.period),
                            runs.database.calendar());
    runs.for_each(window, false, [&](const ReportedRun& run) { utilisation.add(run); });
    const std::string format = arguments.page_format();
    const std::string doubt = utilisation.doubt();
    if (!doubt.empty() && (format == "csv" || format == "json")) warn(doubt);
    return RemarkedTable{utilisation_report(utilisation, by), doubt};
  });
}

std::vector<Option> report_options(const std::vector<Option>& own) {
  std::vector<Option> options = period_options();
  options.insert(options.begin(), own.begin(), own.end());
  options.insert(options.begin(), db_option());
  for (const RunFilterOption& filter : kRunFilterOptions) {
    options.push_back({filter.name, "NAME", fmt::format("only the runs of this {}", filter.name)});
  }
  options.back() = {"ended-by", "HOW",
                    "only runs ended by E, R or D records, or known by node alone"};
  options.push_back({"unit", "NAME", "give costs in this unit, such as SU, instead of money"});
  options.push_back(page_format_option());
  return options;
}

}  // namespace

std::vector<Command> report_commands() {
  const Option compare{"compare", "", "give each figure of the previous period too"};
  const Option cores{"cores", "N", "the cluster's capacity (default: the sum of its nodes' sizes)"};
  const std::vector<Option> summing = report_options(
      {{"by", "WHAT", fmt::format("{} (default: user)", fmt::join(kGroupByNames, ", "))},
       {"at-end", "", "count each run wholly when it ended, as invoices do"},
       compare});
  std::vector<Option> with_page = summing;
  with_page.push_back({cores.name, cores.value_name, "for the HTML page: " + cores.help});
  with_page.push_back(
      {"chassis-map", "FILE", "for the HTML page, as for `jobmeter nodes`", false, true});
  return served(std::vector<Command>{
      {.name = "report",
       .summary = "Sum up runs, hours, efficiency, waiting, energy, CO2e and cost",
       .details = "A run's usage and cost are spread over the time that it lasted. It is "
                  "counted as a run where it ended. As HTML, the report is one file with charts.",
       .options = with_page,
       .run = run_report},
      {.name = "report missed",
       .summary = "Sum up the CPU time that the scheduler's log lacks",
       .options = summing,
       .run = run_report_missed},
      {.name = "report utilisation",
       .summary = "Set the cores that runs held against the cluster's capacity",
       .details = "An exclusive run holds whole nodes. Days before the first logged run's end, "
                  "and after the last one's, are left out.",
       .options = report_options({{"by", "WHAT", "day or month (default: one row)"},
                                  cores,
                                  {"gpus", "N", "how many GPUs the cluster has"},
                                  compare}),
       .run = run_report_utilisation},
      {.name = "report waits",
       .summary = "Give the median and 90th-percentile wait by queue and job size",
       .options = report_options({{"by", "WHAT", "queue or size (default: both)"}, compare}),
       .run = run_report_waits},
      {.name = "report waste",
       .summary = "List the runs that left the most cores, GPUs or memory idle",
       .details = "Only a figure that was measured, or logged and not in doubt, is judged.",
       .options = report_options({{"below", "PERCENT", "the efficiency to be under (default: 25)"},
                                  {"of", "WHAT", "only cores, gpus or memory"},
                                  {"limit", "N", "how many to list (default: 20)"}}),
       .run = run_report_waste}});
}

}  // namespace jobmeter
