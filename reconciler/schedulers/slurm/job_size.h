#pragma once

#include "parsers/slurm/row.h"
#include "reconciler/model/run.h"

namespace jobmeter {

// Sets what the run was given: hosts, cores, memory, GPUs and its other TRES. Throws BadRow.
void read_slurm_job_size(const SlurmRow& row, Run& run);

}  // namespace jobmeter
