#include <fmt/format.h>

#include <algorithm>

#include "parsers/text.h"
#include "reconciler/answers/report_periods.h"
#include "reconciler/answers/utilisation.h"
#include "reconciler/commands/billing_options.h"
#include "reconciler/commands/chassis_map.h"
#include "reconciler/commands/commands.h"
#include "reconciler/commands/period.h"
#include "reconciler/commands/remote.h"
#include "reconciler/model/names.h"
#include "reconciler/output/html.h"
#include "reconciler/output/item_tables.h"
#include "reconciler/output/report_page.h"
#include "reconciler/store/policy.h"

namespace jobmeter {
namespace {

ChosenRuns chosen_runs(const Arguments& arguments, const Database& database) {
  const Policy& policy = policy_of(database);
  RunChoice choice{.window = {chosen_period(arguments, database.calendar()).value_or(kAllTime),
                              arguments.has("at-end")},
                   .unit = arguments.has("unit") ? Currency{unit_option(arguments, policy.currency)}
                                                 : policy.currency};
  arguments.one_of("ended-by", {kEndedByNames.begin(), kEndedByNames.end()});
  check_unit_is_charged(policy, choice.unit.code);
  for (const std::string& name : run_filter_names()) {
    if (const auto value = arguments.get(name)) choice.filters[name] = *value;
  }
  return {database, choice};
}

GroupBy group_by_option(const Arguments& arguments) {
  const auto name = arguments.one_of("by", {kGroupByNames.begin(), kGroupByNames.end()});
  return value_named<GroupBy>(name.value_or("user"));
}

UsageTable usage_by(GroupBy by, ChosenRuns& runs, const ReportWindow& window) {
  UsageTable usage(by, window, runs.database().calendar());
  runs.for_each(window, by == GroupBy::kNode, [&](const ReportedRun& run) { usage.add(run); });
  return usage;
}

ClusterSize stated_size(const Arguments& arguments) {
  return {arguments.count("cores"), arguments.count("gpus")};
}

// A table for one period, and what its reader must know.
struct RemarkedTable {
  ReportTable table;
  std::string remark;
};

int print_report(const Arguments& arguments, const ChosenRuns& runs, const std::string& title,
                 const std::function<RemarkedTable(const ReportWindow&)>& make) {
  const std::optional<ReportWindow> before =
      arguments.has("compare") ? window_before(runs.choice().window, runs.database().calendar())
                               : std::nullopt;
  if (arguments.has("compare") && !before)
    throw UsageError("--compare needs --month, or both --from and --to");
  auto [table, remark] = make(runs.choice().window);
  if (before) {
    table = beside_previous(table, make(*before).table);
    remark = explain_brackets(runs.database(), *before) + remark;
  }
  std::ranges::for_each(runs.caveats(), warn);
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

int print_report_page(const Arguments& arguments, ChosenRuns& runs, GroupBy by) {
  ChassisMap chassis_map = arguments.site != nullptr ? arguments.site->chassis_map : ChassisMap();
  if (const auto file = arguments.get("chassis-map")) chassis_map = read_chassis_map(*file);
  const bool of_all_users = sees_everything(runs.database());
  const UsageReport answer =
      make_usage_report(runs, {.by = by,
                               .of_all_users = of_all_users,
                               .size = stated_size(arguments),
                               // A part of the runs would give nodes the wrong peers.
                               .with_slow_nodes = of_all_users,
                               .chassis_map = chassis_map});
  std::ranges::for_each(answer.caveats, warn);
  const ReportPage report = report_page(answer);
  *arguments.out << html_page_start("Cluster usage: " + report.title)
                 << html_header("Cluster usage", report.title, report.note) << report.body()
                 << html_page_end();
  return kExitDone;
}

int run_report(const Arguments& arguments) {
  check_report_options(arguments);
  const GroupBy by = group_by_option(arguments);
  const Database database = open_database(arguments, Database::Access::kRead);
  ChosenRuns runs = chosen_runs(arguments, database);
  if (arguments.page_format() == "html") return print_report_page(arguments, runs, by);
  return print_report(arguments, runs, "", [&](const ReportWindow& window) {
    const UsageTable usage = usage_by(by, runs, window);
    const ItemReport items = item_report(database, runs.choice(), window.period, by);
    const Currency& unit = runs.choice().unit;
    return RemarkedTable{with_item_costs(usage_report(usage, unit), items, unit),
                         explain_item_costs(items) + usage.total().explain_co2e()};
  });
}

int run_report_items(const Arguments& arguments) {
  check_report_options(arguments);
  const GroupBy by =
      value_named<GroupBy>(arguments.one_of("by", {"payer", "day", "month"}).value_or("payer"));
  const Database database = open_database(arguments, Database::Access::kRead);
  const ChosenRuns runs = chosen_runs(arguments, database);
  return print_report(arguments, runs, "Storage and other items", [&](const ReportWindow& window) {
    const ItemReport items =
        item_report(database, runs.choice(), window.period, by, arguments.get("item"));
    if (items.rows().empty() && window.period == runs.choice().window.period)
      warn("no use of an item matches");
    return RemarkedTable{items_table(items, runs.choice().unit), ""};
  });
}

int run_report_missed(const Arguments& arguments) {
  check_report_options(arguments);
  const GroupBy by = group_by_option(arguments);
  const Database database = open_database(arguments, Database::Access::kRead);
  ChosenRuns runs = chosen_runs(arguments, database);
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
  WasteFinder waste({below, only ? std::optional(value_named<Wasted>(*only)) : std::nullopt},
                    static_cast<std::size_t>(arguments.count("limit").value_or(20)));
  const Database database = open_database(arguments, Database::Access::kRead);
  ChosenRuns runs = chosen_runs(arguments, database);
  return print_report(
      arguments, runs, "Jobs that waste what they hold", [&](const ReportWindow& window) {
        runs.for_each(window, false, [&](const ReportedRun& run) {
          if (portion_in(window, run).ends) waste.add(run);
        });
        return RemarkedTable{waste_report(waste, runs.choice().unit), waste.summary()};
      });
}

int run_report_waits(const Arguments& arguments) {
  check_report_options(arguments);
  WaitsBy by = WaitsBy::kBoth;
  if (const auto name = arguments.one_of("by", {"queue", "size"}))
    by = *name == "queue" ? WaitsBy::kQueue : WaitsBy::kSize;
  const Database database = open_database(arguments, Database::Access::kRead);
  ChosenRuns runs = chosen_runs(arguments, database);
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
  const Database database = open_database(arguments, Database::Access::kRead);
  ChosenRuns runs = chosen_runs(arguments, database);
  const ClusterSize size = stated_size(arguments);
  return print_report(arguments, runs, "Utilisation", [&](const ReportWindow& window) {
    Utilisation utilisation = utilisation_of_running(runs, size, window.period);
    runs.for_each(window, false, [&](const ReportedRun& run) { utilisation.add(run); });
    const std::string format = arguments.page_format();
    const std::string doubt = utilisation.capacity().doubt();
    if (!doubt.empty() && (format == "csv" || format == "json")) warn(doubt);
    return RemarkedTable{utilisation_report(utilisation, by), explain_utilisation(utilisation)};
  });
}

Option cost_unit_option() {
  return {"unit", "NAME", "give costs in this unit, such as SU, instead of money"};
}

std::vector<Option> item_report_options(const Option& compare) {
  std::vector<Option> options = period_options();
  options.insert(options.begin(),
                 {db_option(), {"by", "WHAT", "payer, day or month (default: payer)"}, compare});
  options.insert(options.end(), {{"payer", "NAME", "only this payer's use"},
                                 {"item", "NAME", "only this item"},
                                 cost_unit_option(),
                                 page_format_option()});
  return options;
}

std::vector<Option> report_options(const std::vector<Option>& own) {
  std::vector<Option> options = period_options();
  options.insert(options.begin(), own.begin(), own.end());
  options.insert(options.begin(), db_option());
  for (const std::string& filter : run_filter_names()) {
    options.push_back({filter, "NAME", fmt::format("only the runs of this {}", filter)});
  }
  options.back() = {"ended-by", "HOW",
                    "only runs ended by E, R or D records, or known by node alone"};
  options.push_back(cost_unit_option());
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
      {.name = "report items",
       .summary = "Sum up storage, reservations and other items, with their cost",
       .details = "There is a row for each payer and item.",
       .options = item_report_options(compare),
       .run = run_report_items},
      {.name = "report missed",
       .summary = "Sum up the CPU time that the scheduler's log lacks",
       .options = summing,
       .run = run_report_missed},
      {.name = "report utilisation",
       .summary = "Split the cluster's capacity into used, reserved, down and idle",
       .details =
           "An exclusive run holds whole nodes, and a running job counts up to now. Days "
           "before the first logged run's end, and after the last news of a job, are left out.",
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
