#pragma once

#include <string>

#include "reconciler/commands/billing_options.h"

namespace jobmeter {

// For `reopen`, and for `revoke` of a closing.
PolicyChange reopen(Database& database, const std::string& month, const Arguments& arguments);

}  // namespace jobmeter
