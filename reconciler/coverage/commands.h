#pragma once

#include <vector>

#include "reconciler/cli/command.h"

namespace jobmeter {

std::vector<Command> coverage_commands();

}  // namespace jobmeter
