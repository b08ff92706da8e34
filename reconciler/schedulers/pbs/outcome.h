#pragma once

#include <optional>

#include "parsers/pbs/fields.h"
#include "reconciler/model/run.h"

namespace jobmeter {

// From a run's exit status, its usage and whether it was requeued.
std::optional<Outcome> outcome_of(const Run& run, const JobFields& fields);

}  // namespace jobmeter
