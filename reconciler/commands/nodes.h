#pragma once

#include <vector>

#include "reconciler/commands/command.h"

namespace jobmeter {

std::vector<Command> hardware_commands();

}  // namespace jobmeter
