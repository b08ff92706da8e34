#pragma once

#include <functional>
#include <string>

#include "reconciler/schedulers/account_client.h"
#include "reconciler/schedulers/slurm/programs.h"

namespace jobmeter {

// From sreport, with the jobs from sacct and the reservations from sacctmgr.
ReportedUse use_by_sreport(const SlurmPrograms& programs, const std::string& cluster, Period period,
                           const std::function<void(const ReportedJob&)>& visit);

}  // namespace jobmeter
