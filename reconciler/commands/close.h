#pragma once

#include <string>

#include "reconciler/commands/billing_options.h"

namespace jobmeter {

// For `reopen`, and for `revoke` of a closing.
PolicyChange reopen(Database& database, const std::string& month, const Arguments& arguments);

// Asks nothing, and prints the totals of the months that it closes.
void close_and_print(Database& database, const std::string& month, bool is_dry_run);

}  // namespace jobmeter
