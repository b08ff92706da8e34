#include "reconciler/commands/command.h"

#include <fmt/format.h>

#include <algorithm>

#include "parsers/values.h"
#include "reconciler/loading/upgrade.h"
#include "reconciler/store/scoped_database.h"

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

void check_counts(const Command& command, const Arguments& arguments) {
  for (const Option& option : command.options) {
    if (option.repeatable || arguments.all(option.name).size() <= 1) continue;
    throw UsageError(
        arguments.from_config.contains(option.name)
            ? fmt::format("{}: {} is set more than once", arguments.config.path, option.name)
            : fmt::format("--{} is given more than once", option.name));
  }
  const Operands& wanted = command.operands;
  if (arguments.operands.size() < wanted.least) {
    throw UsageError(fmt::format("{} needs {}", command.name, wanted.usage));
  }
  if (arguments.operands.size() > wanted.most) {
    throw UsageError(fmt::format("unexpected argument '{}'", arguments.operands[wanted.most]));
  }
}

int admit_unchecked(std::string_view cause) {
  warn(fmt::format("the job is admitted unchecked: {}", cause));
  return kExitDone;
}

Database open_database(const Arguments& arguments, Database::Access access) {
  if (arguments.store != nullptr) return arguments.store->database().shared();
  if (access == Database::Access::kReadAsItIs) return {arguments.require("db"), access};
  return open_up_to_date(arguments.require("db"), access, arguments.schedulers,
                         arguments.get("timezone"));
}

}  // namespace jobmeter
