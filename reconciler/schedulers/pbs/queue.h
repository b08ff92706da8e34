#pragma once

#include "reconciler/schedulers/scheduler.h"

namespace jobmeter {

// Asks qstat, of either Torque or PBS.
std::optional<std::vector<QueuedJob>> read_pbs_queue(const QueueTarget& target);

}  // namespace jobmeter
