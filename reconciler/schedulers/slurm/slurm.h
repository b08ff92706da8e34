#pragma once

#include "reconciler/schedulers/scheduler.h"

namespace jobmeter {

Scheduler slurm_scheduler();

}  // namespace jobmeter
