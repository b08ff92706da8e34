#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/trim.hpp>
#include <ctime>

#include "parsers/text.h"
#include "reconciler/analysis/comparability.h"
#include "reconciler/answers/report_periods.h"
#include "reconciler/answers/utilisation.h"
#include "reconciler/billing/list_price.h"
#include "reconciler/commands/billing_options.h"
#include "reconciler/commands/chassis_map.h"
#include "reconciler/commands/commands.h"
#include "reconciler/commands/period.h"
#include "reconciler/commands/remote.h"
#include "reconciler/model/names.h"
#include "reconciler/output/html.h"
#include "reconciler/output/item_tables.h"
#include "reconciler/output/report_page.h"
#include "reconciler/output/waste_tables.h"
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
  arguments.one_of("outcome", outcome_choices());
  check_unit_is_charged(policy, choice.unit.code);
  for (const std::string& name : run_filter_names()) {
    if (const auto value = arguments.get(name)) choice.filters[name] = *value;
  }
  return {database, choice};
}

ReportKeys keys_option(const Arguments& arguments) try {
  return parse_report_keys(arguments.get("by").value_or("user"));
} catch (const std::invalid_argument& error) {
  throw UsageError(fmt::format("--by takes {}", error.what()));
}

// For the reports that take only a few keys.
ReportKeys key_among(const Arguments& arguments, const std::vector<std::string_view>& names) {
  const auto name = arguments.one_of("by", names);
  return name ? parse_report_keys(*name) : ReportKeys();
}

void warn_of_unknown_labels(const ReportKeys& keys, const Database& database) {
  for (const ReportKey& key : keys) {
    if (key.by == GroupBy::kLabel && !policy_of(database).payers.label_names().contains(key.label))
      warn(fmt::format("no payer has the label '{}'; `jobmeter payer set --label` gives one",
                       key.label));
  }
}

ClusterSize stated_size(const Arguments& arguments) {
  return {arguments.count("cores"), arguments.count("gpus")};
}

// A table for one period, and what its reader must know.
struct RemarkedTable {
  ReportTable table;
  std::string remark;
  Usage total;  // If the table has CPU time or energy in it.
};

int print_report(const Arguments& arguments, const ChosenRuns& runs, const ReportKeys& keys,
                 const std::string& title,
                 const std::function<RemarkedTable(const ReportWindow&)>& make) {
  const ReportWindow& window = runs.choice().window;
  const Calendar& calendar = runs.database().calendar();
  const auto before = arguments.has("compare") ? window_before(window, calendar) : std::nullopt;
  if (arguments.has("compare") && !before)
    throw UsageError("--compare needs --month, or both --from and --to");
  if (before && !can_compare(keys, window.period, calendar))
    throw UsageError(
        "--compare does not go with --by day. With month it needs whole months, and with year "
        "whole years");
  auto [table, remark, total] = make(window);
  const std::string format = arguments.page_format();
  if (before) {
    const RemarkedTable earlier = make(*before);
    table =
        beside_previous(table, earlier.table, whole_months_in(window.period, calendar).value_or(0));
    const std::string unlike = Comparability(total, earlier.total).remarks;
    if (!unlike.empty() && (format == "csv" || format == "json")) warn(boost::trim_copy(unlike));
    remark = explain_brackets(runs.database(), *before, runs.choice().filter("cluster")) + unlike +
             remark;
  }
  std::ranges::for_each(runs.caveats(), warn);
  boost::trim(remark);
  if (format == "html") {
    *arguments.out << html_page_start(title)
                   << html_header({}, title, html_sentence(runs.selection() + remark))
                   << html_caveats(runs.caveats())
                   << html_table(table.columns, table.rows_and_total(),
                                 table.total ? "dense totalled" : "dense")
                   << html_page_end();
    return kExitDone;
  }
  table.write(*arguments.out, arguments.format());
  if (format == "table" && !remark.empty()) *arguments.out << '\n' << printable(remark) << '\n';
  return kExitDone;
}

std::string explain_costs(const ChosenRuns& runs, std::optional<Cost> cost) {
  return cost && values_units(runs.choice().unit.code, policy_of(runs.database()))
             ? fmt::format("{} ", kUnitsValuedNote)
             : "";
}

int print_report_page(const Arguments& arguments, ChosenRuns& runs, const ReportKeys& keys) {
  ChassisMap chassis_map = arguments.site != nullptr ? arguments.site->chassis_map : ChassisMap();
  if (const auto file = arguments.get("chassis-map")) chassis_map = read_chassis_map(*file);
  const bool of_all_users = sees_everything(runs.database());
  const UsageReport answer =
      make_usage_report(runs, {.keys = keys,
                               .of_all_users = of_all_users,
                               .size = stated_size(arguments),
                               // A part of the runs would give nodes the wrong peers.
                               .with_slow_nodes = of_all_users,
                               .chassis_map = chassis_map});
  std::ranges::for_each(answer.caveats, warn);
  print_report_file(*arguments.out, report_page(answer));
  return kExitDone;
}

// Each report reads its options before it opens the database, so that a slip in them is told first.
int run_report(const Arguments& arguments) {
  const std::string format = arguments.page_format();
  const ReportKeys keys = keys_option(arguments);
  const Database database = open_database(arguments, Database::Access::kRead);
  warn_of_unknown_labels(keys, database);
  ChosenRuns runs = chosen_runs(arguments, database);
  if (format == "html") return print_report_page(arguments, runs, keys);
  return print_report(arguments, runs, keys, "", [&](const ReportWindow& window) {
    const UsageTable usage = runs.usage_by(keys, window);
    const ItemReport items = item_report(database, runs.choice(), window.period, keys);
    const Usage total = usage.total();
    return RemarkedTable{usage_report(usage, items, runs.choice().unit),
                         explain_unknown_cpu_time(total) + explain_costs(runs, total.cost) +
                             explain_item_costs(items) + total.explain_co2e(),
                         total};
  });
}

int run_report_items(const Arguments& arguments) {
  arguments.page_format();
  const ReportKeys keys = key_among(arguments, {"payer", "day", "month", "year"});
  const Database database = open_database(arguments, Database::Access::kRead);
  const ChosenRuns runs = chosen_runs(arguments, database);
  return print_report(
      arguments, runs, keys, "Storage and other items", [&](const ReportWindow& window) {
        const ItemReport items =
            item_report(database, runs.choice(), window.period, keys, arguments.get("item"));
        if (items.rows().empty() && window.period == runs.choice().window.period)
          warn("no use of an item matches");
        return RemarkedTable{items_table(items, runs.choice().unit),
                             explain_costs(runs, items.cost())};
      });
}

int run_report_missed(const Arguments& arguments) {
  arguments.page_format();
  const ReportKeys keys = keys_option(arguments);
  const Database database = open_database(arguments, Database::Access::kRead);
  warn_of_unknown_labels(keys, database);
  ChosenRuns runs = chosen_runs(arguments, database);
  return print_report(
      arguments, runs, keys, "CPU hours that the scheduler missed",
      [&](const ReportWindow& window) {
        const UsageTable usage = runs.usage_by(keys, window);
        return RemarkedTable{missed_report(usage), explain_unknown_cpu_time(usage.total())};
      });
}

WasteRule waste_rule_option(const Arguments& arguments) {
  const std::int64_t below = arguments.count("below").value_or(kWastefulBelowPercent);
  if (below > 100) throw UsageError("--below takes a percentage up to 100");
  const auto only = arguments.one_of("of", {kWastedNames.begin(), kWastedNames.end()});
  return {below, only ? std::optional(value_named<Wasted>(*only)) : std::nullopt};
}

int run_report_waste(const Arguments& arguments) {
  constexpr std::int64_t kUsualLimit = 20;
  arguments.page_format();
  const WasteRule rule = waste_rule_option(arguments);
  const ReportKeys keys = key_among(arguments, {"user", "payer"});
  const std::optional<std::int64_t> limit = arguments.count("limit");
  const bool of_running = arguments.has("running");
  if (arguments.has("compare") && keys.empty()) throw UsageError("--compare needs --by");
  for (const char* option :
       {"from", "to", "month", "compare", "application", "outcome", "ended-by"}) {
    if (of_running && arguments.has(option))
      throw UsageError(
          fmt::format("--{} is for runs that have ended, and does not go with --running", option));
  }
  const Database database = open_database(arguments, Database::Access::kRead);
  ChosenRuns runs = chosen_runs(arguments, database);
  const Currency& unit = runs.choice().unit;
  return print_report(
      arguments, runs, keys, "Jobs that waste what they hold", [&](ReportWindow window) {
        window.at_end = true;
        WasteFinder worst(static_cast<std::size_t>(limit.value_or(kUsualLimit)));
        UsageTable sums(keys, window, database.calendar(), policy_of(database).payers);
        const PartVisitor add = [&](const UsePart& part) {
          sums.add(part);
          if (keys.empty() && share_in(window, part).ends) worst.add(part);
        };
        of_running ? runs.for_each_running_as_measured(std::time(nullptr), rule, add)
                   : runs.for_each(window, {.waste_rule = rule}, add);
        runs.add_worst_runs(worst);
        ReportTable table = keys.empty()
                                ? wasteful_runs_report(worst, unit, database.clusters().size() > 1)
                                : waste_sums_report(sums, unit);
        if (limit && *limit < std::ssize(table.rows))
          table.rows.resize(static_cast<std::size_t>(*limit));
        const WasteSums total = sums.total().waste;
        return RemarkedTable{table,
                             fmt::format("{} {}{}", waste_in_words(total, rule, unit),
                                         explain_costs(runs, total.idle_cost),
                                         of_running ? "These jobs still run, and their figures go "
                                                      "up to their nodes' latest totals. " +
                                                          explain_freshness(database)
                                                    : "")};
      });
}

int run_report_waits(const Arguments& arguments) {
  arguments.page_format();
  WaitsBy by = WaitsBy::kBoth;
  if (const auto name = arguments.one_of("by", {"queue", "size"}))
    by = *name == "queue" ? WaitsBy::kQueue : WaitsBy::kSize;
  const Database database = open_database(arguments, Database::Access::kRead);
  ChosenRuns runs = chosen_runs(arguments, database);
  return print_report(arguments, runs, {}, "How long runs waited", [&](const ReportWindow& window) {
    Waits waits;
    runs.for_each(window, {}, [&](const UsePart& part) {
      if (share_in(window, part).ends) waits.add(part);
    });
    return RemarkedTable{waits_report(waits, by), ""};
  });
}

int run_report_utilisation(const Arguments& arguments) {
  const std::string format = arguments.page_format();
  const ReportKeys keys = key_among(arguments, {"day", "month", "year"});
  if (arguments.has("compare") && !keys.empty())
    throw UsageError("--compare does not go with --by " + keys.front().name());
  const Database database = open_database(arguments, Database::Access::kRead);
  ChosenRuns runs = chosen_runs(arguments, database);
  const ClusterSize size = stated_size(arguments);
  return print_report(arguments, runs, keys, "Utilisation", [&](const ReportWindow& window) {
    Utilisation utilisation = utilisation_of_running(runs, size, window.period);
    runs.for_each(window, {}, [&](const UsePart& part) { utilisation.add(part); });
    const std::string doubt = utilisation.capacity().doubt();
    if (!doubt.empty() && (format == "csv" || format == "json")) warn(doubt);
    return RemarkedTable{
        utilisation_report(utilisation,
                           keys.empty() ? std::nullopt : std::optional(keys.front().by)),
        explain_utilisation(utilisation)};
  });
}

Option cost_unit_option() {
  return {"unit", "NAME", "give costs in this unit, such as SU, instead of money"};
}

std::vector<Option> item_report_options(const Option& compare) {
  std::vector<Option> options = period_options();
  options.insert(
      options.begin(),
      {db_option(), {"by", "WHAT", "payer, day, month or year (default: payer)"}, compare});
  options.insert(options.end(), {{"payer", "NAME", "only this payer's use"},
                                 {"under", "PAYER", "only that of this payer and those below it"},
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
    options.push_back(
        filter == "under"
            ? Option{filter, "PAYER", "only the runs of this payer and those below it"}
            : Option{filter, "NAME", fmt::format("only the runs of this {}", filter)});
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
      {{"by", "WHAT",
        fmt::format("one key or two, as in parent,month: {} or label:NAME (default: user)",
                    fmt::join(kGroupByNames, ", "))},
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
       .options = report_options({{"by", "WHAT", "day, month or year (default: one row)"},
                                  cores,
                                  {"gpus", "N", "how many GPUs the cluster has"},
                                  compare}),
       .run = run_report_utilisation},
      {.name = "report waits",
       .summary = "Give the median and 90th-percentile wait by queue and job size",
       .options = report_options({{"by", "WHAT", "queue or size (default: both)"}, compare}),
       .run = run_report_waits},
      {.name = "report waste",
       .summary = "List the runs that left most cores, GPUs or memory idle, and what that cost",
       .details = "Only a figure that was measured, or logged and not in doubt, is judged.",
       .options = report_options(
           {{"below", "PERCENT", "the efficiency to be under (default: 25)"},
            {"of", "WHAT", "only cores, gpus or memory"},
            {"by", "WHAT", "user or payer: sum their runs up"},
            {"running", "", "the jobs that are running now"},
            {"limit", "N", "how many to list (default: 20 runs, or every user or payer)"},
            compare}),
       .run = run_report_waste}});
}

}  // namespace jobmeter
