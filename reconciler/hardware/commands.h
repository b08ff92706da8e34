#pragma once

#include <vector>

#include "reconciler/cli/command.h"

namespace jobmeter {

std::vector<Command> hardware_commands();

}  // namespace jobmeter
