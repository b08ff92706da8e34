#pragma once

// The pages for browsers.

#include <string>
#include <vector>

#include "reconciler/web/route.h"

namespace jobmeter {

std::vector<Route> page_routes();

// For any failure outside /api/, where the caller may be unknown. `path` is as in a Request.
Response error_page(int status, const std::string& message, const std::string& path);

}  // namespace jobmeter
