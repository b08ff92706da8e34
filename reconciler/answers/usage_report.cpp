#include "reconciler/answers/usage_report.h"

#include <algorithm>

#include "reconciler/answers/items.h"
#include "reconciler/answers/report_periods.h"
#include "reconciler/answers/slow_nodes.h"
#include "reconciler/answers/utilisation.h"
#include "reconciler/store/run_periods.h"

namespace jobmeter {

UsageReport make_usage_report(ChosenRuns& runs, const ReportParts& parts) {
  const Database& database = runs.database();
  const Calendar& calendar = database.calendar();
  const RunChoice& choice = runs.choice();
  const auto sums_of = [&](const ReportWindow& window) {
    ReportSums sums(parts.by, window, calendar,
                    parts.of_all_users ? utilisation_of_running(runs, parts.size, window.period)
                                       : Utilisation({}, {}, calendar, false));
    runs.for_each(window, parts.by == GroupBy::kNode,
                  [&](const ReportedRun& run) { sums.add(run); });
    return sums;
  };
  UsageReport report{.calendar = calendar,
                     .sums = sums_of(choice.window),
                     .items = item_report(database, choice, choice.window.period, parts.by),
                     .of_all_users = parts.of_all_users,
                     .unit = choice.unit,
                     .selection = runs.selection()};

  const Period ends = span_of_run_ends(database).value_or(Period());
  if (parts.with_slow_nodes) {
    const Period period{std::max(choice.window.period.begin, ends.begin),
                        std::min(choice.window.period.end, ends.end)};
    report.slow_nodes =
        slow_node_report(database, period, choice.filter("cluster"), parts.chassis_map);
  }
  const std::optional<ReportWindow> before = window_before(choice.window, calendar);
  if (before && ends.begin < before->period.end) {
    report.before.emplace(sums_of(*before));
    report.items_before = item_report(database, choice, before->period, parts.by);
    report.selection += explain_brackets(database, *before);
  }
  report.caveats = runs.caveats();
  return report;
}

}  // namespace jobmeter
