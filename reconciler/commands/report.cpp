#include <fmt/format.h>

#include <algorithm>
#include <iostream>

#include "reconciler/commands/billing_options.h"
#include "reconciler/commands/chassis_map.h"
#include "reconciler/commands/commands.h"
#include "reconciler/commands/period.h"
#include "reconciler/model/names.h"
#include "reconciler/output/html.h"
#include "reconciler/output/report_page.h"
#include "reconciler/pipeline/priced_runs.h"
#include "reconciler/pipeline/slow_nodes.h"
#include "reconciler/pipeline/unread_logs.h"
#include "reconciler/store/policy_store.h"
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
        policy(read_policy(database)),
        unit(arguments.has("unit") ? Currency{unit_option(arguments, policy.currency)}
                                   : policy.currency),
        scope{chosen_period(arguments, database.calendar()).value_or(kAllTime),
              arguments.has("at-end")} {
    arguments.one_of("ended-by", {kEndedByNames.begin(), kEndedByNames.end()});
    warn_of_unused_unit(policy, unit.code);
    if (has_pending_prices(database)) {
      warn("a reconcile is under way or was interrupted, so these figures may be partial");
    }
    for (const std::string& warning : unread_file_warnings(database, scope.period)) warn(warning);
    for (const RunFilterOption& option : kRunFilterOptions) {
      if (const auto value = arguments.get(option.name)) filters_.emplace_back(option, *value);
    }
  }

  void for_each(bool by_node, const std::function<void(const ReportedRun&)>& visit) const {
    bool any = false;
    for_each_reported_run(database, scope.period, by_node, policy, unit.code,
                          [&](const ReportedRun& run) {
                            for (const auto& filter : filters_) {
                              if (filter.first.of(run) != filter.second) return;
                            }
                            any = true;
                            visit(run);
                          });
    if (!any) warn("no run matches");
  }

  std::string selection() const {
    std::string text;
    for (const auto& [option, value] : filters_) {
      text += fmt::format("Only {} {}. ", option.name, value);
    }
    return text;
  }

  const Database database;
  const Policy policy;
  const Currency unit;  // Of the costs.
  const Scope scope;

 private:
  std::vector<std::pair<RunFilterOption, std::string>> filters_;
};

GroupBy group_by_option(const Arguments& arguments) {
  const auto name = arguments.one_of("by", {kGroupByNames.begin(), kGroupByNames.end()});
  return value_named<GroupBy>(name.value_or("user"));
}

UsageTable usage_by(GroupBy by, const ChosenRuns& runs) {
  UsageTable usage(by, runs.scope, runs.database.calendar());
  runs.for_each(by == GroupBy::kNode, [&](const ReportedRun& run) { usage.add(run); });
  return usage;
}

int print_report(const ReportTable& table, const std::string& format, const Arguments& arguments,
                 const std::string& title, const std::string& remark = "") {
  if (format == "html") {
    std::cout << html_page_start(title) << "<header><h1>" << html_text(title) << "</h1></header>\n"
              << "<p class=\"note\">" << html_text(remark) << "</p>\n"
              << html_table(table.columns, table.rows_and_total(),
                            table.total ? "dense totalled" : "dense")
              << kHtmlPageEnd;
    return kExitDone;
  }
  Listing listing(std::cout, arguments.format(), table.columns);
  for (const auto& row : format == "table" ? table.rows_and_total() : table.rows) listing.add(row);
  listing.finish();
  return kExitDone;
}

int run_report(const Arguments& arguments) {
  const std::string format = arguments.page_format();
  const GroupBy by = group_by_option(arguments);
  const ChosenRuns runs(arguments);
  if (format != "html") {
    return print_report(usage_report(usage_by(by, runs), runs.unit), format, arguments, "");
  }
  ReportPage page(by, runs.scope, runs.database.calendar());
  runs.for_each(by == GroupBy::kNode, [&](const ReportedRun& run) { page.add(run); });
  const Period ends = span_of_run_ends(runs.database).value_or(Period());
  const Period period{std::max(runs.scope.period.begin, ends.begin),
                      std::min(runs.scope.period.end, ends.end)};
  const auto map_file = arguments.get("chassis-map");
  const SlowNodeReport slow_nodes =
      slow_node_report(runs.database, period, arguments.get("cluster"),
                       map_file ? read_chassis_map(*map_file) : ChassisMap());
  std::cout << page.html(runs.selection(), runs.unit, slow_nodes);
  return kExitDone;
}

int run_report_missed(const Arguments& arguments) {
  const std::string format = arguments.page_format();
  const GroupBy by = group_by_option(arguments);
  const ChosenRuns runs(arguments);
  return print_report(missed_report(usage_by(by, runs)), format, arguments,
                      "CPU hours that the scheduler missed", runs.selection());
}

int run_report_waste(const Arguments& arguments) {
  const std::string format = arguments.page_format();
  const std::int64_t below = arguments.count("below").value_or(kWastefulBelowPercent);
  if (below > 100) throw UsageError("--below takes a percentage up to 100");
  WasteFinder waste(below, static_cast<std::size_t>(arguments.count("limit").value_or(20)));
  const ChosenRuns runs(arguments);
  runs.for_each(false, [&](const ReportedRun& run) {
    if (portion_in(runs.scope, run).ends) waste.add(run);
  });
  print_report(waste_report(waste, runs.unit), format, arguments, "Jobs that waste what they hold",
               runs.selection() + waste.summary());
  if (format == "table") std::cout << '\n' << waste.summary() << '\n';
  return kExitDone;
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
  const std::vector<Option> summing = report_options(
      {{"by", "WHAT", fmt::format("{} (default: user)", fmt::join(kGroupByNames, ", "))},
       {"at-end", "", "count each run wholly when it ended, as invoices do"}});
  std::vector<Option> with_page = summing;
  with_page.push_back(
      {"chassis-map", "FILE", "for the HTML page, as for `jobmeter nodes`", false, true});
  return {
      {.name = "report",
       .summary = "Sum up runs, hours, efficiency, waiting, energy and cost",
       .details = "A run's usage and cost are spread over the time that it lasted. It is "
                  "counted as a run where it ended. As HTML, the report is one file with charts.",
       .options = with_page,
       .run = run_report},
      {.name = "report missed",
       .summary = "Sum up the CPU time that the scheduler's log lacks",
       .options = summing,
       .run = run_report_missed},
      {.name = "report waste",
       .summary = "List the runs that left the most cores idle",
       .details = "Only a CPU time that was measured, or logged and not in doubt, is judged.",
       .options = report_options({{"below", "PERCENT", "the efficiency to be under (default: 25)"},
                                  {"limit", "N", "how many to list (default: 20)"}}),
       .run = run_report_waste}};
}

}  // namespace jobmeter
