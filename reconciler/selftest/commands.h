#pragma once

#include <vector>

#include "reconciler/cli/command.h"

namespace jobmeter {

std::vector<Command> selftest_commands();

}  // namespace jobmeter
