#pragma once

#include <string>
#include <vector>

#include "reconciler/commands/command.h"

namespace jobmeter {

std::string program_help(const std::vector<Command>& commands);
std::string family_help(const std::string& word, const std::vector<Command>& family);
std::string command_help(const Command& command);

}  // namespace jobmeter
