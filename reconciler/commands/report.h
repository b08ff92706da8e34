#pragma once

#include <vector>

#include "reconciler/commands/command.h"

namespace jobmeter {

std::vector<Command> report_commands();

}  // namespace jobmeter
