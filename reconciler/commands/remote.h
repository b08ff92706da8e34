#pragma once

// Commands that a service can answer: how they ask it, and how it runs them.

#include <vector>

#include "reconciler/commands/command.h"
#include "reconciler/web/route.h"

namespace jobmeter {

Option munge_socket_option();

// Adds --server to a command. The command must only read, and print only to `Arguments::out`.
Command served(Command command);
std::vector<Command> served(std::vector<Command> commands);

// Runs the served ones among `commands` for the service's callers.
CommandRunner runner_of(const std::vector<Command>& commands, const ServedSite& site);

}  // namespace jobmeter
