#pragma once

// How many grams of CO2e a kWh of the grid stands for, over time.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reconciler/billing/decision.h"
#include "reconciler/model/calendar.h"

namespace jobmeter {

// Each value holds until the next key.
using StepsByTime = std::map<std::int64_t, std::optional<double>>;

struct CarbonStep {
  Period period;
  double grams_per_kwh = 0;
};

// One figure that applies from a day on, or else an imported series.
struct CarbonFactor {
  std::int64_t id = 0;
  std::int64_t begin_time = 0;
  std::optional<double> grams_per_kwh;
  std::optional<double> pue;  // A series without a PUE uses that of the figure it overrides.
  std::string file;
  std::vector<CarbonStep> series;
  Signature set;
};

// The factor over time, in order and with the PUE multiplied in. A series beats a single figure,
// and a later series in `factors` beats an earlier one.
std::vector<CarbonStep> carbon_steps(const std::vector<CarbonFactor>& factors);

}  // namespace jobmeter
