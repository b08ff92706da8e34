#pragma once

#include <vector>

#include "reconciler/commands/command.h"

namespace jobmeter {

std::vector<Command> coverage_commands();

}  // namespace jobmeter
