#pragma once

#include <string_view>

namespace jobmeter {

// Whether `json` is exactly what to_text() writes for a valid timeline. It may say no to a few that
// are, but never yes to one that reading and writing would change.
bool is_written_timeline(std::string_view json);

}  // namespace jobmeter
