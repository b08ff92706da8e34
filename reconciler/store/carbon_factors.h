#pragma once

// Carbon factors. Each change also renews the steps that the view `runs` reads, and leaves
// the days that it bears on pending.

#include <cstdint>
#include <optional>
#include <vector>

#include "reconciler/billing/carbon.h"
#include "reconciler/store/database.h"

namespace jobmeter {

// In the order of their ids.
std::vector<CarbonFactor> read_carbon_factors(const Database& database);
std::int64_t add_carbon_factor(Database& database, const CarbonFactor& factor);
void remove_carbon_factor(Database& database, std::int64_t id);

// With the PUE multiplied in. Nothing unless all of the period has a factor.
std::optional<double> mean_grams_per_kwh(const Database& database, Period period);

struct CarbonCoverage {
  std::int64_t runs_with_energy = 0;
  std::int64_t runs_with_co2e = 0;
};
CarbonCoverage carbon_coverage(const Database& database);

}  // namespace jobmeter
