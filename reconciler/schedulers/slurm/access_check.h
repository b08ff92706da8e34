#pragma once

// sacct answers for a cluster that does not exist, and to a caller from whom jobs are hidden, as if
// there were no more to tell. sacctmgr can tell the difference.

#include <string>

#include "reconciler/schedulers/slurm/programs.h"

namespace jobmeter {

// See ExportClient::check_access.
void check_slurm_access(const SlurmPrograms& programs, const std::string& cluster);

}  // namespace jobmeter
