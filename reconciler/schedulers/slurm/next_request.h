// The options of sbatch with which a job should ask next time.
#pragma once

#include <string>

#include "reconciler/model/scheduler_words.h"

namespace jobmeter {

// For SchedulerWords::how_to_ask.
std::string sbatch_request_for(const Run& run, const Wishes& wishes);

}  // namespace jobmeter
