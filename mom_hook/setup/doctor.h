#pragma once

#include <chrono>
#include <ostream>

#include "mom_hook/setup/target.h"

namespace jobmeter::node::setup {

// Prints what it finds, and returns whether the node is free of problems.
bool examine_node(const TargetRequest& request, std::ostream& out);

// The same for `doctor --meters`, which needs no installation.
bool examine_meters(const Config& config, std::chrono::seconds length, std::ostream& out);

}  // namespace jobmeter::node::setup
