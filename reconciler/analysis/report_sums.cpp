#include "reconciler/analysis/report_sums.h"

#include <algorithm>
#include <utility>

#include "reconciler/model/units.h"

namespace jobmeter {
namespace {

constexpr std::size_t kWastefulRunsShown = 10;

}  // namespace

ReportSums::ReportSums(GroupBy by, const ReportWindow& covered, const Calendar& calendar,
                       Utilisation of_running)
    : window(covered),
      chosen(by, window, calendar),
      days(GroupBy::kDay, window, calendar),
      months(GroupBy::kMonth, window, calendar),
      users(GroupBy::kUser, window, calendar),
      diagnoses(GroupBy::kDiagnosis, window, calendar),
      outcomes(GroupBy::kOutcome, window, calendar),
      parents(GroupBy::kParent, window, calendar),
      utilisation(std::move(of_running)),
      waste({}, kWastefulRunsShown) {}

void ReportSums::add(const ReportedRun& run) {
  for (UsageTable* table : {&chosen, &days, &months, &users, &diagnoses, &outcomes, &parents})
    table->add(run);
  has_parents = has_parents || run.parent_payer != run.payer;
  utilisation.add(run);
  const Portion portion = portion_in(window, run);
  if (portion.ends) {
    waste.add(run);
    waits.add(run);
  }

  if (!run.cput_s || !run.core_s || *run.core_s <= 0) return;
  const auto core_s = static_cast<double>(*run.core_s);
  const auto usable_s = static_cast<double>(std::max<std::int64_t>(run.usable_s(*run.core_s), 1));
  const double tenth = std::clamp(10 * static_cast<double>(*run.cput_s) / usable_s, 0.0, 9.0);
  const std::size_t source = run.cput_source == Evidence::kEstimated ? 2
                             : run.cput_source == Evidence::kLogged  ? 1
                                                                     : 0;
  efficiencies.at(static_cast<std::size_t>(tenth))[source] +=
      core_s * portion.share / kSecondsPerHour;
}

}  // namespace jobmeter
