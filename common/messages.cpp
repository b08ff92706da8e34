#include "common/messages.h"

#include <fmt/format.h>

#include <cstdio>

#include "parsers/text.h"

namespace jobmeter {

void warn(std::string_view message) { report_error(fmt::format("warning: {}", message)); }

void report_error(std::string_view message) {
  std::fputs(fmt::format("jobmeter: {}\n", printable(message)).c_str(), stderr);
}

}  // namespace jobmeter
