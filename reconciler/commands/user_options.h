#pragma once

// The user whom a balance or a quote is for.

#include <string>
#include <vector>

#include "reconciler/commands/command.h"

namespace jobmeter {

Option group_option();

// A caller of the service stands for --user, and may name no other.
std::string user_option(const Arguments& arguments);
// --group, or else the one that the user's jobs would run under.
std::string job_group_option(const Arguments& arguments, const std::string& user);
// That group, and then the user's others. A directory service can be slow to list them.
std::vector<std::string> groups_with(const std::string& job_group, const std::string& user);

}  // namespace jobmeter
