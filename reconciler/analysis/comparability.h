// Whether two periods' figures rest on like evidence. If they do not, their difference may only
// show that more was metered, or less estimated.
#pragma once

#include <string>

#include "reconciler/analysis/usage.h"

namespace jobmeter {

struct Comparability {
  Comparability(const Usage& now, const Usage& before);

  // A sentence for each that is false.
  std::string remarks;
  bool of_cpu_time = true;  // And of efficiency.
  bool of_energy = true;
  bool of_co2e = true;
};

// A sentence if the CPU time of some runs is unknown, and so in no sum.
std::string explain_unknown_cpu_time(const Usage& usage);

}  // namespace jobmeter
