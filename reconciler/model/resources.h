#pragma once

#include <span>
#include <string>

#include "parsers/values.h"

namespace jobmeter {

// As a run keeps them: a JSON object in the order of the names, so that equal lists are equal text.
// Of a name that is given twice, the last value stands.
std::string resource_list(std::span<const Resource> resources);

}  // namespace jobmeter
