#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace jobmeter {

// Printable lines of under `width` bytes, each with its line break. The first begins with `lead`,
// and the others with as many spaces. What stands between backticks is to be copied, and so stays
// on one line.
std::string wrapped(std::string_view text, std::size_t width, std::string_view lead = "");

}  // namespace jobmeter
