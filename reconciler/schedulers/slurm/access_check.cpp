#include "reconciler/schedulers/slurm/access_check.h"

#include <fmt/format.h>
#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <sstream>
#include <utility>
#include <vector>

#include "common/messages.h"
#include "reconciler/model/wording.h"
#include "reconciler/schedulers/exporter.h"

namespace jobmeter {
namespace {

std::vector<std::string> shown_by_sacctmgr(const SlurmPrograms& programs,
                                           std::vector<std::string> what) {
  what.insert(what.begin(), {"sacctmgr", "--noheader", "--parsable2", "show"});
  std::istringstream printed(programs.output_of(std::move(what)));
  std::vector<std::string> lines;
  for (std::string line; std::getline(printed, line);) lines.push_back(line);
  return lines;
}

void check_cluster_exists(const SlurmPrograms& programs, const std::string& cluster) {
  const auto names = shown_by_sacctmgr(programs, {"cluster", "format=Cluster"});
  if (std::ranges::any_of(names, [&](const auto& name) { return boost::iequals(name, cluster); }))
    return;
  throw ShortAnswers(ShortAnswers::Cause::kNoSuchCluster,
                     fmt::format("slurmdbd has no cluster '{}'; it has {}", cluster,
                                 names.empty() ? "none" : first_few(names)));
}

// slurm.conf's settings are listed first. Those of slurmdbd.conf follow, and are the ones in force.
std::string last_setting(const std::vector<std::string>& config, const std::string& key) {
  const auto line = std::find_if(config.rbegin(), config.rend(),
                                 [&](const std::string& one) { return one.starts_with(key); });
  if (line == config.rend()) throw std::runtime_error("it does not show " + key);
  return line->substr(line->find('=') + 1);
}

// Root, SlurmUser, operators and administrators see every job.
void check_sees_every_job(const SlurmPrograms& programs) {
  const uid_t uid = geteuid();
  if (uid == 0) return;
  const auto config = shown_by_sacctmgr(programs, {"config"});
  if (!boost::icontains(last_setting(config, "PrivateData"), "jobs") ||
      last_setting(config, "SlurmUser").ends_with(fmt::format("({})", uid)))
    return;
  const passwd* const entry = getpwuid(uid);
  const std::string user = entry == nullptr ? std::to_string(uid) : entry->pw_name;
  for (const auto& level : shown_by_sacctmgr(programs, {"user", user, "format=AdminLevel"})) {
    if (level == "Operator" || level == "Administrator") return;
  }
  throw ShortAnswers(
      ShortAnswers::Cause::kJobsAreHidden,
      fmt::format("slurmdbd has PrivateData=jobs, and hides other users' jobs from {0}. Run as "
                  "root, or after `sacctmgr modify user {0} set AdminLevel=Operator`",
                  user));
}

}  // namespace

void check_slurm_access(const SlurmPrograms& programs, const std::string& cluster) {
  try {
    if (!cluster.empty()) check_cluster_exists(programs, cluster);
    check_sees_every_job(programs);
  } catch (const ShortAnswers&) {
    throw;
  } catch (const std::runtime_error& error) {
    warn(
        fmt::format("sacctmgr: {}. So it is not certain that sacct gives every job", error.what()));
  }
}

}  // namespace jobmeter
