// The options of qsub with which a job should ask next time.
#pragma once

#include <string>

#include "reconciler/model/scheduler_words.h"

namespace jobmeter {

// For SchedulerWords::how_to_ask. `select` and `nodes` keep all that is not to change.
std::string qsub_request_for(const Run& run, const Wishes& wishes);

// For SchedulerWords::limit_exceeded.
Exceeded pbs_limit_exceeded(const Run& run);

}  // namespace jobmeter
