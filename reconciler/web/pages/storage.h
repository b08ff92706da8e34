#pragma once

// The sections on storage. Each is empty if there is nothing to show.

#include <string>

#include "reconciler/output/html.h"
#include "reconciler/web/route.h"

namespace jobmeter {

// For those who see all of the payer: each item over time, and who fills it.
Html payer_storage_sections(const Request& request, const std::string& payer);

Html own_storage_section(const Request& request);

}  // namespace jobmeter
