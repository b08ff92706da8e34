#pragma once

#include <vector>

#include "reconciler/cli/command.h"

namespace jobmeter {

std::vector<Command> report_commands();

}  // namespace jobmeter
