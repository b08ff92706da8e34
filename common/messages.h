#pragma once

#include <string_view>

namespace jobmeter {

// These write "jobmeter: warning: ..." and "jobmeter: ..." to stderr, safe for a terminal.
void warn(std::string_view message);
void report_error(std::string_view message);

}  // namespace jobmeter
