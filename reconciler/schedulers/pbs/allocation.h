#pragma once

#include "parsers/pbs/fields.h"
#include "reconciler/model/run.h"

namespace jobmeter {

inline constexpr std::size_t kMostNodes = 100'000;

// Sets the run's hosts and its counts of nodes, cores and GPUs. Throws BadField.
void read_allocation(const JobFields& fields, Run& run);

}  // namespace jobmeter
