#include "reconciler/commands/reconcile_targets.h"

#include <algorithm>

#include "reconciler/loading/cluster_choice.h"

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
                  ReconcileTarget& target) {
  target.to_ask = scheduler;
  if (scheduler == nullptr) return;
  const std::string key = scheduler->exporter->name + "-cluster";
  target.export_target.cluster = arguments.get(key).value_or(last_value(keys, key));
  if (!target.export_target.cluster.empty()) check_cluster_name(target.export_target.cluster);
  target.export_target.folder =
      last_value(arguments.config.keys, scheduler->exporter->name + "-folder");
}

// What was typed, filled in from the top of the config file unless that is another cluster's.
std::optional<ReconcileTarget> main_target(const Arguments& arguments, bool top_is_anothers) {
  const auto is_typed = [&](const char* key) { return !arguments.from_config.contains(key); };
  const Scheduler* const asked = typed_exporter(arguments);
  const ConfigKeys top = top_is_anothers ? ConfigKeys() : arguments.config.keys;
  std::vector<std::string> logs;
  std::vector<std::string> records;
  if (is_typed("logs") || (!top_is_anothers && asked == nullptr)) logs = arguments.operands;
  if (is_typed("records") || !top_is_anothers) records = arguments.all("records");
  const Scheduler* const configured = configured_exporter(arguments, top);
  const bool logs_are_typed = is_typed("logs") && !logs.empty();
  ReconcileTarget target{
      .cluster = arguments.get("cluster"),
      .cluster_is_a_default = !is_typed("cluster"),
      .paths = resolve_paths(logs, records),
      .records_go_with_logs =
          is_typed("records") || (!logs_are_typed && logs.size() == arguments.operands.size())};
  set_exporter(asked != nullptr || logs_are_typed ? asked : configured, arguments, top, target);
  return logs.empty() && records.empty() && target.to_ask == nullptr ? std::nullopt
                                                                     : std::optional(target);
}

}  // namespace

// Paths that were typed are all that is read. Without any, it is what the config file has: for the
// cluster that was typed, or for every one.
std::vector<ReconcileTarget> reconcile_targets_of(const Arguments& arguments) {
  const auto typed = [&](const char* key, bool given) {
    return given && !arguments.from_config.contains(key);
  };
  const auto name = arguments.get("cluster");
  const bool paths_typed =
      typed("logs", !arguments.operands.empty()) || typed("records", arguments.has("records"));
  const bool name_typed = typed("cluster", name.has_value());
  const bool is_section = name_typed && arguments.config.clusters.contains(*name);
  const Scheduler* const asked = typed_exporter(arguments);
  std::vector<ReconcileTarget> targets;
  for (auto [section, keys] : arguments.config.clusters) {
    const Scheduler* const configured = configured_exporter(arguments, keys);
    if (paths_typed || (name_typed ? name != section : asked != nullptr && asked != configured))
      continue;
    targets.push_back({.cluster = section, .paths = resolve_paths(keys["logs"], keys["records"])});
    set_exporter(asked != nullptr ? asked : configured, arguments, keys, targets.back());
  }
  const bool sections_suffice =
      !targets.empty() &&
      (is_section ||
       (asked != nullptr && asked != configured_exporter(arguments, arguments.config.keys)));
  if (const auto target = sections_suffice ? std::nullopt : main_target(arguments, is_section))
    targets.insert(targets.begin(), *target);
  if (targets.empty())
    throw UsageError(
        "name the logs to read: files, folders, or - for standard input; or give --sacct");
  for (const ReconcileTarget& target : targets) {
    if (target.cluster) check_cluster_name(*target.cluster);
  }
  return targets;
}

}  // namespace jobmeter
