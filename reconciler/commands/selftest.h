#pragma once

#include <vector>

#include "reconciler/commands/command.h"

namespace jobmeter {

std::vector<Command> selftest_commands();

}  // namespace jobmeter
