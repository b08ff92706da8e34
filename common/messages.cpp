#include "common/messages.h"

#include <fmt/format.h>

#include <cstdio>

#include "parsers/text.h"

namespace jobmeter {
namespace {

thread_local std::vector<std::string>* trapped_warnings = nullptr;

}  // namespace

WarningTrap::WarningTrap(std::vector<std::string>& caught) : outer_(trapped_warnings) {
  trapped_warnings = &caught;
}

WarningTrap::~WarningTrap() { trapped_warnings = outer_; }

void warn(std::string_view message) {
  if (trapped_warnings == nullptr) return report_error(fmt::format("warning: {}", message));
  trapped_warnings->emplace_back(message);
}

void report_error(std::string_view message) {
  std::fputs(fmt::format("jobmeter: {}\n", printable(message)).c_str(), stderr);
}

}  // namespace jobmeter
