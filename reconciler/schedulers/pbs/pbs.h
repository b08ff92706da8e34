#pragma once

#include "reconciler/schedulers/scheduler.h"

namespace jobmeter {

// Torque, PBS Pro and OpenPBS, whose logs are read alike.
Scheduler pbs_scheduler();

}  // namespace jobmeter
