#include "reconciler/analysis/report_sums.h"

#include <algorithm>
#include <utility>

#include "reconciler/model/units.h"

namespace jobmeter {
namespace {

constexpr std::size_t kWastefulRunsShown = 10;

}  // namespace

ReportSums::ReportSums(const ReportKeys& keys, const ReportWindow& covered,
                       const Calendar& calendar, const Payers& payers,
                       std::optional<Utilisation> of_running)
    : window(covered),
      chosen(keys, window, calendar, payers),
      days({{GroupBy::kDay}}, window, calendar, payers),
      users({{GroupBy::kUser}}, window, calendar, payers),
      diagnoses({{GroupBy::kDiagnosis}}, window, calendar, payers),
      outcomes({{GroupBy::kOutcome}}, window, calendar, payers),
      parents({{GroupBy::kParent}}, window, calendar, payers),
      utilisation(std::move(of_running)),
      waste(kWastefulRunsShown) {}

void ReportSums::add(const UsePart& part) {
  for (UsageTable* table : {&chosen, &days, &users, &diagnoses, &outcomes, &parents})
    table->add(part);
  if (utilisation) utilisation->add(part);
  const Share share = share_in(window, part);
  if (share.ends) {
    waste.add(part);
    waits.add(part);
  }
  for (const auto& [place, core_s] : part.by_efficiency)
    efficiencies.at(place / kCpuSources).at(place % kCpuSources) +=
        core_s * share.of_time / kSecondsPerHour;
}

}  // namespace jobmeter
