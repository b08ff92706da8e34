#include "reconciler/answers/usage_report.h"

#include <algorithm>

#include "reconciler/answers/items.h"
#include "reconciler/answers/report_periods.h"
#include "reconciler/answers/slow_nodes.h"
#include "reconciler/answers/utilisation.h"
#include "reconciler/billing/list_price.h"
#include "reconciler/store/policy.h"
#include "reconciler/store/run_periods.h"

namespace jobmeter {

UsageReport make_usage_report(ChosenRuns& runs, const ReportParts& parts) {
  const Database& database = runs.database();
  const Calendar& calendar = database.calendar();
  const RunChoice& choice = runs.choice();
  const Policy& policy = policy_of(database);
  const auto sums_of = [&](const ReportWindow& window) {
    ReportSums sums(parts.keys, window, calendar, policy.payers,
                    parts.of_all_users
                        ? std::optional(utilisation_of_running(runs, parts.size, window.period))
                        : std::nullopt);
    runs.for_each(window,
                  {sums.chosen.is_by_node(),
                   {},
                   window.period == choice.window.period ? parts.before_choosing : nullptr},
                  [&](const UsePart& part) { sums.add(part); });
    return sums;
  };
  UsageReport report{.calendar = calendar,
                     .sums = sums_of(choice.window),
                     .items = item_report(database, choice, choice.window.period, parts.keys),
                     .values_units = values_units(choice.unit.code, policy),
                     .has_parents = policy.payers.has_parents(),
                     .has_clusters = database.clusters().size() > 1,
                     .unit = choice.unit,
                     .selection = runs.selection()};
  runs.add_worst_runs(report.sums.waste);
  const auto cluster = choice.filter("cluster");
  const Period ends = span_of_run_ends(database, cluster).value_or(Period());
  if (parts.with_slow_nodes) {
    const Period whole = choice.window.period.overlap_with(ends);
    const Period latest = latest_days_of(database, whole, kMostRunsOfNodes);
    report.slow_nodes = slow_node_report(database, latest, cluster, parts.chassis_map);
    if (latest != whole) report.slow_nodes_since = calendar.day(latest.begin);
  }
  const std::optional<ReportWindow> before = window_before(choice.window, calendar);
  if (before && ends.begin < before->period.end) {
    report.before.emplace(sums_of(*before));
    report.items_before = item_report(database, choice, before->period, parts.keys);
    report.months_between = whole_months_in(choice.window.period, calendar).value_or(0);
    report.can_compare_rows = can_compare(parts.keys, choice.window.period, calendar);
    report.selection += explain_brackets(database, *before, cluster);
  }
  report.caveats = runs.caveats();
  return report;
}

}  // namespace jobmeter
