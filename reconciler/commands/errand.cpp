#include "reconciler/commands/errand.h"

#include <algorithm>

#include "reconciler/commands/cluster_choice.h"

namespace jobmeter {
namespace {

const Scheduler* typed_exporter(const Arguments& arguments) {
  const auto found = std::ranges::find_if(arguments.schedulers, [&](const Scheduler& one) {
    return one.exporter && arguments.has(one.exporter->name);
  });
  return found == arguments.schedulers.end() ? nullptr : &*found;
}

const Scheduler* configured_exporter(const Arguments& arguments, const ConfigKeys& keys) {
  for (const Scheduler& scheduler : arguments.schedulers) {
    if (scheduler.exporter && says_yes(keys, scheduler.exporter->name)) return &scheduler;
  }
  return nullptr;
}

void set_exporter(const Scheduler* scheduler, const Arguments& arguments, const ConfigKeys& keys,
                  Errand& errand) {
  errand.to_ask = scheduler;
  if (scheduler == nullptr) return;
  const std::string key = scheduler->exporter->name + "-cluster";
  errand.target.cluster = arguments.get(key).value_or(last_value(keys, key));
  if (!errand.target.cluster.empty()) check_cluster_name(errand.target.cluster);
  errand.target.folder = last_value(arguments.config.keys, scheduler->exporter->name + "-folder");
}

// What was typed, filled in from the top of the config file unless that is another cluster's.
std::optional<Errand> main_errand(const Arguments& arguments, bool top_is_anothers) {
  const auto is_typed = [&](const char* key) { return !arguments.from_config.contains(key); };
  const Scheduler* const asked = typed_exporter(arguments);
  const ConfigKeys top = top_is_anothers ? ConfigKeys() : arguments.config.keys;
  std::vector<std::string> logs;
  std::vector<std::string> records;
  if (is_typed("logs") || (!top_is_anothers && asked == nullptr)) logs = arguments.operands;
  if (is_typed("records") || !top_is_anothers) records = arguments.all("records");
  const Scheduler* const configured = configured_exporter(arguments, top);
  const bool logs_are_typed = is_typed("logs") && !logs.empty();
  Errand errand{
      .cluster = arguments.get("cluster"),
      .cluster_is_a_default = !is_typed("cluster"),
      .paths = resolve_paths(logs, records),
      .records_go_with_logs =
          is_typed("records") || (!logs_are_typed && logs.size() == arguments.operands.size())};
  set_exporter(asked != nullptr || logs_are_typed ? asked : configured, arguments, top, errand);
  return logs.empty() && records.empty() && errand.to_ask == nullptr ? std::nullopt
                                                                     : std::optional(errand);
}

}  // namespace

// Paths that were typed are all that is read. Without any, it is what the config file has: for the
// cluster that was typed, or for every one.
std::vector<Errand> errands_of(const Arguments& arguments) {
  const auto typed = [&](const char* key, bool given) {
    return given && !arguments.from_config.contains(key);
  };
  const auto name = arguments.get("cluster");
  const bool paths_typed =
      typed("logs", !arguments.operands.empty()) || typed("records", arguments.has("records"));
  const bool name_typed = typed("cluster", name.has_value());
  const bool is_section = name_typed && arguments.config.clusters.contains(*name);
  const Scheduler* const asked = typed_exporter(arguments);
  std::vector<Errand> errands;
  for (auto [section, keys] : arguments.config.clusters) {
    const Scheduler* const configured = configured_exporter(arguments, keys);
    if (paths_typed || (name_typed ? name != section : asked != nullptr && asked != configured))
      continue;
    errands.push_back({.cluster = section, .paths = resolve_paths(keys["logs"], keys["records"])});
    set_exporter(asked != nullptr ? asked : configured, arguments, keys, errands.back());
  }
  const bool sections_suffice =
      !errands.empty() &&
      (is_section ||
       (asked != nullptr && asked != configured_exporter(arguments, arguments.config.keys)));
  if (const auto errand = sections_suffice ? std::nullopt : main_errand(arguments, is_section))
    errands.insert(errands.begin(), *errand);
  if (errands.empty())
    throw UsageError(
        "name the logs to read: files, folders, or - for standard input; or give --sacct");
  for (const Errand& errand : errands) {
    if (errand.cluster) check_cluster_name(*errand.cluster);
  }
  return errands;
}

}  // namespace jobmeter
