#pragma once

#include "mom_hook/runs/node.h"

namespace jobmeter::node {

// `jobmeter-node serve`. Returns on SIGTERM or SIGINT.
//
// The socket, the sampler, the copier and the watch on ssh are a process each. So a hung meter or
// shared folder stalls nothing else, and whichever hangs can be killed and started again.
void serve(const Node& node);

}  // namespace jobmeter::node
