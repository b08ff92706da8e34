#include "reconciler/loading/targets.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "common/messages.h"
#include "reconciler/loading/cluster_choice.h"
#include "reconciler/loading/fact_writer.h"
#include "reconciler/reading/exports.h"
#include "reconciler/reading/log_identity.h"
#include "reconciler/store/fact_places.h"
#include "reconciler/store/sources.h"

namespace jobmeter {
namespace {

class TargetReader {
 public:
  TargetReader(Database& database, const ReconcileTarget& target, const ReadOptions& options,
               IngestResult& result)
      : database_(database),
        target_(target),
        options_(options),
        result_(result),
        candidates_(options.named_scheduler != nullptr ? Schedulers{*options.named_scheduler}
                                                       : options.schedulers),
        named_(target.cluster_is_a_default ? std::nullopt : target.cluster) {}

  void run() {
    std::vector<NamedPath> logs = target_.paths.readable;
    std::vector<NamedPath> records = logs;
    std::erase_if(logs, [](const NamedPath& one) { return one.kind != Source::Kind::kLog; });
    std::erase_if(records, [](const NamedPath& one) { return one.kind == Source::Kind::kLog; });
    for (const std::string& failure :
         for_each_source(logs, database_.path(), [&](Source& log) { take_log(log); }).failures)
      fail(failure);
    for (const Source& pipe : pipes_) {
      read_files();  // So that they do not wait for its writer.
      take_pipe(pipe);
    }
    if (target_.to_ask != nullptr) pull();
    if (!unrecognised_.empty()) {
      std::ranges::move(unrecognised_,
                        std::back_inserter(readings_[cluster_of_the_rest(true).name].logs));
    }
    // Until the scheduler's database has answered, there is no telling whose they are.
    const bool records_wait =
        target_.to_ask != nullptr && readings_.empty() && !named_ && target_.records_go_with_logs;
    if (!records.empty() && !records_wait)
      readings_[cluster_of_the_rest(target_.records_go_with_logs).name].paths = records;
    read_files();
  }

 private:
  // Reading one may find work for another cluster. The clusters stay, as those that were fed.
  void read_files() {
    const auto has_work = [](const auto& one) {
      return !one.second.logs.empty() || !one.second.paths.empty();
    };
    for (auto next = readings_.begin();
         (next = std::ranges::find_if(readings_, has_work)) != readings_.end();) {
      read(cluster_named(database_, next->first), std::exchange(next->second, {}));
    }
  }

  void take_log(Source& log) {
    log.field_list = options_.field_list;
    if (log.file_state.empty()) return pipes_.push_back(log);
    if (take_known_file(log)) return;
    log.logged_cluster = named_.value_or("");
    const auto identity = identify_file(candidates_, log);
    log.logged_cluster.clear();
    if (!identity) return unrecognised_.push_back(log);
    if (const auto cluster = cluster_for(log, *identity))
      readings_[cluster->name].logs.push_back(log);
  }

  // One that has not changed is not opened, and stays with the clusters that it named.
  bool take_known_file(const Source& log) {
    bool is_known = false;
    if (options_.rescan) return false;
    for (const KnownFile& file : files_at(database_, log.path)) {
      const auto [known, is_new] = known_clusters_.try_emplace(file.cluster_id);
      if (is_new) {
        const std::vector<Cluster> clusters = database_.clusters();
        known->second.cluster = *std::ranges::find(clusters, file.cluster_id, &Cluster::id);
        known->second.files.emplace(database_, file.cluster_id);
      }
      const Cluster& cluster = known->second.cluster;
      const Scheduler& scheduler = scheduler_named(options_.schedulers, cluster.scheduler);
      if (!known->second.files->has_unchanged(log)) continue;
      const bool stays = scheduler.log->traits().names_clusters && !named_;
      if ((stays ? cluster : cluster_of(scheduler)).id != cluster.id) continue;
      readings_[cluster.name].logs.push_back(log);
      is_known = true;
    }
    return is_known;
  }

  void take_pipe(const Source& log) {
    std::optional<Input> input;
    try {
      input.emplace(log.path).head();
    } catch (const std::runtime_error& error) {
      return fail(fmt::format("{}: {}", log.path, error.what()));
    }
    read_opened(log, *input);
  }

  void read_opened(Source log, Input& input) {
    log.logged_cluster = named_.value_or("");
    const auto identity =
        identify_log(log.was_asked_for ? options_.schedulers : candidates_, log, input);
    log.logged_cluster.clear();
    const auto cluster = identity ? cluster_for(log, *identity) : cluster_of_the_rest(true);
    if (!cluster) return;
    readings_.try_emplace(cluster->name);
    // A pipe has no cursor, which would replace what was wrong with the last one of its name.
    database_.transaction([&] {
      for (const KnownFile& file : files_at(database_, log.path))
        SourceTable(database_, file.cluster_id).set_trouble(file.source_id, std::nullopt);
    });
    read(*cluster, {.logs = {log}, .opened = &input});
  }

  void pull() {
    const ExportRequest request{*target_.to_ask->exporter, target_.export_target, options_.since};
    const bool failed_before = std::exchange(result_.some_file_failed, false);
    const bool is_whole = pull_exports(database_, request, [&](const Source& log, Input& input) {
      read_opened(log, input);
      return !result_.some_file_failed;
    });
    result_.some_file_failed = failed_before || !is_whole;
    if (named_) return;
    for (const Cluster& cluster : database_.clusters()) {
      if (std::ranges::count(files_at(database_, export_path(request)), cluster.id,
                             &KnownFile::cluster_id) > 0)
        readings_.try_emplace(cluster.name);
    }
  }

  // Nothing if the log is not to be read. Any cause is on stderr.
  std::optional<Cluster> cluster_for(Source& log, const IdentifiedLog& identity) {
    const Scheduler& scheduler = *identity.scheduler;
    std::string refusal = identity.refusal;
    const bool takes_its_name = !named_ && !identity.cluster.empty();
    if (refusal.empty() && takes_its_name && !is_cluster_name(identity.cluster)) {
      refusal =
          fmt::format("'{}' is no name for a cluster; give one with --cluster", identity.cluster);
    }
    if (refusal.empty()) {
      // A header alone does not say whose it is.
      if (!identity.has_records && !named_ &&
          std::ranges::count(database_.clusters(), scheduler.name, &Cluster::scheduler) != 1) {
        if (log.origin == Source::Origin::kNamed && !log.was_asked_for)
          warn(log.path + ": it gives no run, as it has only a header");
        return std::nullopt;
      }
      log.logged_cluster =
          is_logged_by_its_name() && !identity.cluster.empty() ? *named_ : identity.cluster;
      return takes_its_name ? choose_logged_cluster(database_, identity.cluster, scheduler)
                            : cluster_of(scheduler);
    }
    if (log.origin == Source::Origin::kNamed) {
      fail(fmt::format("{}: {}", log.path, refusal));
    } else {
      warn(fmt::format("{}: passed over: {}", log.path, refusal));
    }
    return std::nullopt;
  }

  // Then rows that name another cluster are another's, even where a log has none of this one's.
  bool is_logged_by_its_name() const {
    const std::vector<Cluster> clusters = database_.clusters();
    const auto own = std::ranges::find(clusters, named_, &Cluster::name);
    return own != clusters.end() &&
           std::ranges::count(clusters_logged_as(database_, own->name), own->id) > 0;
  }

  const Cluster& cluster_of(const Scheduler& scheduler) {
    if (!chosen_.contains(scheduler.name)) {
      chosen_[scheduler.name] = choose_cluster(
          database_, scheduler.log->traits().names_clusters ? named_ : target_.cluster, scheduler);
    }
    return chosen_[scheduler.name];
  }

  Cluster cluster_of_the_rest(bool goes_with_logs) {
    if (goes_with_logs && readings_.size() == 1)
      return cluster_named(database_, readings_.begin()->first);
    if (options_.named_scheduler != nullptr) return cluster_of(*options_.named_scheduler);
    return choose_any_cluster(database_, target_.cluster, options_.schedulers.front());
  }

  void read(const Cluster& cluster, ToRead reading) {
    reading.rescan = options_.rescan;
    try {
      ingest(database_, cluster, options_.schedulers, std::move(reading), result_);
    } catch (const WrongCluster&) {
      forget_cluster_if_unused(database_, cluster);  // Or --cluster would be required from now on.
      throw;
    }
    for (Source& log : std::exchange(result_.left_out, {})) take_other_cluster(log, cluster);
  }

  void take_other_cluster(Source& log, const Cluster& first) {
    const std::string name = log.logged_cluster;
    if (named_ || log.file_state.empty() || !is_cluster_name(name)) {
      if (!seen_.emplace(log.path, name).second) return;
      return warn(fmt::format(
          "{}: its records of the cluster '{}' were left out; read a file of them with --cluster",
          log.path, name));
    }
    const Cluster cluster = choose_logged_cluster(
        database_, name, scheduler_named(options_.schedulers, first.scheduler));
    seen_.emplace(log.path, first.name);
    log.cursor.reset();
    if (seen_.emplace(log.path, cluster.name).second) readings_[cluster.name].logs.push_back(log);
  }

  void fail(const std::string& message) {
    report_error(message);
    result_.some_file_failed = true;
  }

  struct KnownCluster {
    Cluster cluster;
    std::optional<SourceTable> files;
  };

  Database& database_;
  const ReconcileTarget& target_;
  const ReadOptions& options_;
  IngestResult& result_;
  const Schedulers candidates_;
  const std::optional<std::string> named_;  // It overrules any name in a log.
  std::map<std::string, Cluster> chosen_;   // By scheduler, for logs that name none.
  std::map<std::int64_t, KnownCluster> known_clusters_;
  std::map<std::string, ToRead> readings_;  // By cluster.
  std::vector<Source> unrecognised_;
  std::vector<Source> pipes_;
  std::set<std::pair<std::string, std::string>> seen_;  // Paths, with a cluster of theirs.
};

}  // namespace

void read_targets(Database& database, const std::vector<ReconcileTarget>& targets,
                  const ReadOptions& options, IngestResult& result) {
  std::set<std::string> asked_paths;
  for (const ReconcileTarget& target : targets) {
    TargetReader(database, target, options, result).run();
    if (target.to_ask != nullptr)
      asked_paths.insert(export_path({*target.to_ask->exporter, target.export_target}));
  }
  forget_mistyped_clusters(database, asked_paths);
}

}  // namespace jobmeter
