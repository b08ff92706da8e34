#include "reconciler/commands/command.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>

#include "parsers/text.h"
#include "parsers/values.h"

namespace jobmeter {

Option db_option() { return {"db", "FILE", "the database", false, true}; }

Option format_option() { return {"format", "FORMAT", "table (the default), csv or json"}; }

std::optional<std::string> Arguments::get(std::string_view name) const {
  const auto found = options.find(name);
  if (found == options.end() || found->second.empty()) return std::nullopt;
  return found->second.back();
}

std::vector<std::string> Arguments::all(std::string_view name) const {
  const auto found = options.find(name);
  return found == options.end() ? std::vector<std::string>() : found->second;
}

std::string Arguments::require(std::string_view name) const {
  const auto value = get(name);
  if (!value || value->empty()) throw UsageError(fmt::format("--{} is required", name));
  return *value;
}

std::optional<std::int64_t> Arguments::count(std::string_view name) const {
  const auto text = get(name);
  if (!text) return std::nullopt;
  const auto number = parse_integer(*text);
  if (!number || *number < 0) {
    throw UsageError(fmt::format("--{} takes a whole number, not '{}'", name, *text));
  }
  return number;
}

std::optional<std::string> Arguments::one_of(std::string_view name,
                                             const std::vector<std::string_view>& choices) const {
  for (const std::string& value : all(name)) {
    if (std::ranges::find(choices, value) != choices.end()) continue;
    throw UsageError(
        fmt::format("--{} takes one of {}, not '{}'", name, fmt::join(choices, ", "), value));
  }
  return get(name);
}

Format Arguments::format() const {
  const auto name = one_of("format", {"table", "csv", "json"});
  if (name == "csv") return Format::kCsv;
  return name == "json" ? Format::kJson : Format::kTable;
}

void warn(std::string_view message) { report_error(fmt::format("warning: {}", message)); }

void report_error(std::string_view message) {
  std::fputs(fmt::format("jobmeter: {}\n", printable(message)).c_str(), stderr);
}

}  // namespace jobmeter
