#pragma once

#include <optional>
#include <span>
#include <string>

#include "parsers/values.h"

namespace jobmeter {

// Resources as a run keeps them: a JSON object in the order of the names, so that equal lists are
// equal text. Of a name that is given twice, the last value stands.
std::string resource_list(std::span<const Resource> resources);

// The value of that name in such a list.
std::optional<std::string> resource_in(const std::string& list, const std::string& name);

}  // namespace jobmeter
