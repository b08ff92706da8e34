#pragma once

// Whether the routes that catch work outside the job script's descendants are in place. The files
// are read at each job's start, because configuration management may overwrite them at any time.

#include "mom_hook/config.h"

namespace jobmeter::node {

bool has_ssh_route(const Config& config);
bool has_task_route(const Config& config);

}  // namespace jobmeter::node
