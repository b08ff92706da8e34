#pragma once

#include <vector>

#include "reconciler/commands/command.h"

namespace jobmeter {

// All of those below.
std::vector<Command> billing_commands();

std::vector<Command> rate_commands();
std::vector<Command> payer_commands();
std::vector<Command> node_size_commands();
Command invoice_command();
std::vector<Command> decision_commands();
Command close_command();

}  // namespace jobmeter
