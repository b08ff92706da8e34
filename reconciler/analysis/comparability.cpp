#include "reconciler/analysis/comparability.h"

#include <fmt/format.h>

#include <cmath>

#include "reconciler/model/wording.h"

namespace jobmeter {
namespace {

constexpr double kLargestDifference = 0.05;

double unknown_share(const Usage& usage) {
  return ratio(usage.unknown_cpu_core_s, usage.core_s.or_zero()).value_or(0);
}

// Of the energy.
double share_with_co2e(const Usage& usage) {
  double joules = 0;
  for (const auto& [scope, part] : usage.co2e_energy_j) joules += part;
  return ratio(joules, usage.energy_j.or_zero()).value_or(0);
}

// A sum grows with the share that it covers, so 2% against 4% is as bad as half against all.
bool cover_alike(double one, double other) {
  return std::abs(one - other) <= kLargestDifference * std::max(one, other);
}

}  // namespace

Comparability::Comparability(const Usage& now, const Usage& before) {
  if (now.core_s.or_zero() == 0 || before.core_s.or_zero() == 0) return;
  const auto note = [&](std::string_view what, std::string_view how, double one, double other) {
    remarks += fmt::format("{} be compared: {} {}, and {} before. ", what, format_share(one), how,
                           format_share(other));
  };
  const double estimated = now.estimated_share().value_or(0);
  const double estimated_before = before.estimated_share().value_or(0);
  if (!cover_alike(1 - unknown_share(now), 1 - unknown_share(before))) {
    of_cpu_time = false;
    note("CPU hours and efficiency cannot", "of the core hours have no CPU time",
         unknown_share(now), unknown_share(before));
  } else if (std::abs(estimated - estimated_before) > kLargestDifference) {
    of_cpu_time = false;
    note("CPU hours and efficiency cannot", "of the CPU hours are estimated", estimated,
         estimated_before);
  }
  const double metered = now.metered_share().value_or(0);
  const double metered_before = before.metered_share().value_or(0);
  if (!cover_alike(metered, metered_before)) {
    of_energy = of_co2e = false;
    note("Energy cannot", "of the core hours were metered", metered, metered_before);
  } else if (!cover_alike(share_with_co2e(now), share_with_co2e(before))) {
    of_co2e = false;
    note("CO2e cannot", "of the energy has a factor", share_with_co2e(now),
         share_with_co2e(before));
  }
}

std::string explain_unknown_cpu_time(const Usage& usage) {
  if (usage.unknown_cpu_core_s == 0) return "";
  return fmt::format("CPU time is unknown for runs with {} of the core hours, and is in no sum. ",
                     format_share(unknown_share(usage)));
}

}  // namespace jobmeter
