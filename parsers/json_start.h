#pragma once

#include <string_view>

namespace jobmeter {

// Whether a scheduler's export as one JSON document may begin with this line. No node record does.
bool may_begin_json_export(std::string_view line);

}  // namespace jobmeter
