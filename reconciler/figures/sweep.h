#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "reconciler/figures/history.h"

namespace jobmeter {

using LoadDay = std::function<std::vector<RunProfile>(std::int64_t day)>;
using VisitDay =
    std::function<void(std::int64_t day, std::span<const RunProfile> profiles, const History&)>;

// Visits each of `days`, which are in order, with the history that its estimates may use. A day's
// history is the same whichever other days are visited.
void sweep_days(std::span<const std::int64_t> days, const LoadDay& load, const VisitDay& visit);

}  // namespace jobmeter
