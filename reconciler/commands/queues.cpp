#include <fmt/format.h>

#include <algorithm>
#include <ctime>

#include "reconciler/commands/follow_up.h"
#include "reconciler/store/check_files.h"
#include "reconciler/store/grants.h"
#include "reconciler/store/holds.h"
#include "reconciler/store/queued_jobs.h"

namespace jobmeter {
namespace {

// Null if the cluster's queue is not to be read. Of several clusters, the config must say whose the
// program's answer is.
const ConfigKeys* keys_for_queue(const Cluster& cluster, const std::vector<Cluster>& clusters,
                                 const std::string& program, const Config& config) {
  const bool is_only = std::ranges::count(clusters, cluster.scheduler, &Cluster::scheduler) == 1;
  const auto section = config.clusters.find(cluster.name);
  const bool has_section = section != config.clusters.end();
  if (!has_section && !is_only && last_value(config.keys, "cluster") != cluster.name)
    return nullptr;
  const ConfigKeys& keys = has_section ? section->second : config.keys;
  if (keys.contains(program)) return says_yes(keys, program) ? &keys : nullptr;
  return is_only || !has_section || keys.contains(program + "-server") ? &keys : nullptr;
}

void read_queue_of(Database& database, const Cluster& cluster, const QueueReader& reader,
                   const ConfigKeys& keys, const Config& config) {
  const std::int64_t now = std::time(nullptr);
  const QueueTarget target{last_value(keys, reader.name + "-server"),
                           last_value(config.keys, reader.name + "-folder")};
  if (const auto jobs = reader.read(target)) return save_queue(database, cluster, *jobs, now);
  // A machine that only reads saved logs has no use for it.
  if (says_yes(keys, reader.name) || !target.folder.empty() ||
      !read_holds(database.path(), now).empty()) {
    throw std::runtime_error(fmt::format(
        "it was not found; name its folder in the config key {0}-folder, or set {0} = no",
        reader.name));
  }
}

}  // namespace

void read_queues(Database& database, const Arguments& arguments) {
  if (!can_refuse_jobs(database)) return;
  make_check_files(database.path());
  const std::vector<Cluster> clusters = database.clusters();
  for (const Cluster& cluster : clusters) {
    const auto& reader = scheduler_named(arguments.schedulers, cluster.scheduler).queue;
    const ConfigKeys* keys =
        reader ? keys_for_queue(cluster, clusters, reader->name, arguments.config) : nullptr;
    if (keys == nullptr) continue;
    try {
      read_queue_of(database, cluster, *reader, *keys, arguments.config);
    } catch (const std::runtime_error& error) {
      warn(fmt::format(
          "the queue of {} was not read, so its new jobs reserve only for two minutes. {}: {}",
          cluster.name, reader->name, error.what()));
    }
  }
}

}  // namespace jobmeter
