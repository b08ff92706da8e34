#include "reconciler/commands/command.h"

#include <fmt/format.h>

#include <algorithm>

#include "parsers/values.h"
#include "reconciler/pipeline/upgrade.h"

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

Option page_format_option() {
  return {"format", "FORMAT", "table (the default), csv, json or html"};
}

std::string Arguments::page_format() const {
  return one_of("format", {"table", "csv", "json", "html"}).value_or("table");
}

Option scheduler_option() {
  return {"scheduler", "NAME", "pbs (also for Torque) or slurm, where jobmeter cannot tell"};
}

Option sacct_format_option() {
  return {"sacct-format", "FIELDS", "the columns of sacct's output, if it has no header"};
}

const Scheduler& Arguments::scheduler() const {
  std::vector<std::string_view> names;
  names.reserve(schedulers.size());
  for (const Scheduler& known : schedulers) names.push_back(known.name);
  return scheduler_named(schedulers, one_of("scheduler", names).value_or(schedulers.front().name));
}

Database open_database(const Arguments& arguments, Database::Access access) {
  return open_up_to_date(arguments.require("db"), access, arguments.schedulers,
                         arguments.get("timezone"));
}

}  // namespace jobmeter
