#pragma once

// The pages for browsers.

#include <string>
#include <vector>

#include "reconciler/web/route.h"

namespace jobmeter {

std::vector<Route> page_routes();

// Throws HttpError unless the page takes each parameter, and each has one value.
void check_parameters(const Route& page, const QueryParameters& query);

// As far as it is known.
struct FailedPage {
  std::string path;  // As in a Request.
  QueryParameters query;
  const Route* route = nullptr;
  std::optional<Caller> caller;
};

// For any failure outside /api/.
Response error_page(int status, const std::string& message, const FailedPage& page);

}  // namespace jobmeter
