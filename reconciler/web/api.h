#pragma once

// The routes under /api/v1. Each runs a command, and is also how that command asks a service.

#include <string>
#include <vector>

#include "reconciler/web/route.h"

namespace jobmeter {

std::vector<Route> api_routes();
Response api_error(int status, const std::string& message);

// The client's side: what to ask for, and what the answer says. The latter throws HttpError.
std::string target_of(const CommandCall& call);
CommandResult result_in(Response response);

}  // namespace jobmeter
