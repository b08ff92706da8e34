#include "reconciler/loading/forgetting.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "common/messages.h"
#include "common/run_program.h"
#include "reconciler/loading/derive_jobs.h"
#include "reconciler/loading/ingest.h"
#include "reconciler/model/wording.h"
#include "reconciler/store/listed_hosts.h"
#include "reconciler/store/node_sizes.h"
#include "reconciler/store/sources.h"
#include "reconciler/store/sqlite/dry_run.h"

namespace jobmeter {
namespace {

// The file as it is now, to be read from its start in the way that it was read before.
std::optional<Source> file_to_read_anew(const Database& database, const KnownFile& file) {
  if (!file.path.starts_with('/')) return std::nullopt;
  std::optional<Source> source = remembered_file(
      file.path, file.holds_node_records ? Source::Kind::kNodeRecords : Source::Kind::kLog);
  if (!source) return std::nullopt;
  SourceTable(database, file.cluster_id).look_up(*source);
  source->origin = Source::Origin::kNamed;
  source->cursor.reset();
  return source;
}

std::string_view why_it_cannot_be_read_again(const std::string& path) {
  if (path == "-") return "the source was standard input";
  if (!path.starts_with('/')) return "slurmdbd may have purged what it once told";
  std::error_code ignored;
  if (path.starts_with("/dev/") || path.starts_with("/proc/") ||
      std::filesystem::is_fifo(path, ignored))
    return "the source was a pipe";
  if (!std::filesystem::exists(path, ignored)) return "the file is gone";
  if (access(path.c_str(), R_OK) != 0) return "the file cannot be opened";
  return "the file now holds something else";
}

std::string lost_facts_in_words(const LostFacts& lost) {
  std::vector<std::string> parts;
  if (lost.runs > 0) parts.push_back(counted(lost.runs, "run"));
  if (lost.node_records > 0) parts.push_back(counted(lost.node_records, "node record"));
  return fmt::to_string(fmt::join(parts, " and "));
}

// What to do about two files that differ, of which these can be forgotten.
std::string advice_to_forget(const CopyDifference& difference,
                             const std::vector<std::string>& paths) {
  const auto command = [](const std::string& path) {
    return fmt::format("`jobmeter forget --file {}`", sh_quoted(path));
  };
  if (paths.empty()) return ". Runs and records that only the earlier one had are kept";
  if (difference.read == difference.stored)
    return fmt::format(". If that was damaged, run {} and reconcile again", command(paths[0]));
  if (paths.size() == 1)
    return fmt::format(". If {} is damaged, run {}", paths[0], command(paths[0]));
  return fmt::format(". If one of them is damaged, run {} or {}", command(paths[0]),
                     command(paths[1]));
}

}  // namespace

ForgottenFacts forget_files(Database& database, const Schedulers& schedulers,
                            const std::vector<KnownFile>& files) {
  std::map<std::int64_t, std::vector<Source>> to_read_again;
  ForgottenFacts all;
  for (const KnownFile& file : files) {
    std::ranges::copy(SourceTable(database, file.cluster_id).overlapping(file.source_id),
                      std::back_inserter(to_read_again[file.cluster_id]));
    const ForgottenFacts gone = delete_facts_of(database, file.source_id);
    all = {all.runs + gone.runs, all.node_records + gone.node_records,
           all.odd_lines + gone.odd_lines};
  }
  if (all.node_records > 0) forget_learned_node_sizes(database);
  for (const Cluster& cluster : database.clusters()) {
    if (!to_read_again.contains(cluster.id)) continue;
    ingest_again(database, cluster, schedulers, to_read_again[cluster.id]);
    derive_jobs(database, with_listed_hosts(database, cluster),
                *scheduler_named(schedulers, cluster.scheduler).log);
  }
  return all;
}

std::vector<std::string> losses_from_forgetting(Database& database, const Schedulers& schedulers,
                                                const std::vector<KnownFile>& files) {
  std::vector<std::string> unheard;
  const WarningTrap trap(unheard);
  const DryRun rollback(database);
  std::map<std::int64_t, std::vector<Source>> still_there;
  for (const KnownFile& file : files) {
    if (auto source = file_to_read_anew(database, file))
      still_there[file.cluster_id].push_back(std::move(*source));
    remember_facts_of(database, file.source_id);
  }
  forget_files(database, schedulers, files);
  for (const Cluster& cluster : database.clusters())
    ingest_as_given(database, cluster, schedulers, still_there[cluster.id]);
  std::vector<std::string> losses;
  for (const KnownFile& file : files) {
    const LostFacts lost = remembered_facts_now_missing(database, file.source_id);
    if (lost.runs + lost.node_records == 0) continue;
    losses.push_back(fmt::format("{}: {} cannot be read again, as {}. The first is of job {}",
                                 file.path, lost_facts_in_words(lost),
                                 why_it_cannot_be_read_again(file.path), lost.first_job_id));
  }
  return losses;
}

void warn_of_differences(Database& database, const Schedulers& schedulers,
                         const std::vector<CopyDifference>& differences) {
  // Each trial reads the file again, and goes through all runs.
  constexpr std::size_t kMostDifferencesTried = 3;
  std::size_t tried = 0;
  for (const CopyDifference& difference : differences) {
    std::vector<std::string> paths = {difference.stored};
    if (difference.read != difference.stored) paths.push_back(difference.read);
    // What sacct or a pipe gave would not come back in the place of what is forgotten.
    const bool are_files = std::ranges::all_of(paths, [](const std::string& path) {
      return path.starts_with('/') && !path.starts_with("/dev/fd/");
    });
    if (!are_files || ++tried > kMostDifferencesTried) paths.clear();
    std::erase_if(paths, [&](const std::string& path) {
      return !losses_from_forgetting(database, schedulers, files_at(database, path)).empty();
    });
    warn(difference.sentence() + advice_to_forget(difference, paths));
  }
}

}  // namespace jobmeter
