#pragma once

#include "parsers/pbs/fields.h"
#include "reconciler/model/run.h"

namespace jobmeter {

// Sets the run's hosts and what it was given on them. Throws BadField.
void read_job_size(const JobFields& fields, Run& run);

}  // namespace jobmeter
