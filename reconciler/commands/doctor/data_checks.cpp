#include <fmt/format.h>

#include <algorithm>

#include "reconciler/answers/balances.h"
#include "reconciler/answers/missing_input.h"
#include "reconciler/commands/account_target.h"
#include "reconciler/commands/doctor/checks.h"
#include "reconciler/commands/reconcile_targets.h"
#include "reconciler/model/wording.h"
#include "reconciler/store/check_files.h"
#include "reconciler/store/last_backup.h"
#include "reconciler/store/policy.h"
#include "reconciler/store/run_periods.h"
#include "reconciler/store/scoped_database.h"

namespace jobmeter {
namespace {

// As `jobmeter reconcile` has them when the timer runs it.
Arguments arguments_of_timer(Arguments arguments) {
  const ConfigKeys& keys = arguments.config.keys;
  for (const char* key : {"logs", "records", "cluster"}) {
    if (!keys.contains(key)) continue;
    (key == std::string_view("logs") ? arguments.operands : arguments.options[key]) = keys.at(key);
    arguments.from_config.insert(key);
  }
  return arguments;
}

void check_enforcing(const Examined& site, const std::vector<Balance>& balances,
                     Findings& findings) {
  std::map<std::string, std::int64_t> enforced_at;
  for (const Balance& balance : balances) {
    for (const Enforcement& one : balance.enforced) enforced_at[one.cluster] = one.time;
  }
  const bool is_on = !account_targets_with("enforce", site.arguments).empty();
  for (const auto& [cluster, time] : enforced_at) {
    const std::string text = fmt::format("{} holds jobs to the balances of {}", cluster,
                                         site.database.calendar().date_time(time));
    if (time >= site.now - kStaleEnforcementS) {
      findings.push_back({Severity::kOk, text});
    } else {
      findings.push_back(
          {Severity::kProblem, text + ", which are out of date",
           is_on ? "run `jobmeter enforce`, which prints what is in the way"
                 : "set enforce = yes in the config, or run `jobmeter enforce --undo`"});
    }
  }
  if (is_on && enforced_at.empty() && !balances.empty()) {
    findings.push_back({Severity::kProblem, "enforce is on, but has set no limit",
                        "run `jobmeter enforce`, which prints what is in the way"});
  }
}

}  // namespace

Findings check_database(const Examined& site) {
  constexpr std::uintmax_t kLeastFreeBytes = 100 << 20;
  const std::filesystem::path& path = site.database.path();
  try {
    ServiceConnection(path).check();
  } catch (const UnreadableError& error) {
    return {{Severity::kProblem, error.what(),
             "run `jobmeter verify`, and `jobmeter restore` if it is damaged"}};
  }
  const std::uintmax_t bytes = std::filesystem::file_size(path);
  const std::uintmax_t free_bytes = std::filesystem::space(path).available;
  const std::string sizes = fmt::format("{} has {}, and {} are free beside it", path.string(),
                                        format_bytes(static_cast<std::int64_t>(bytes)),
                                        format_bytes(static_cast<std::int64_t>(free_bytes)));
  Findings findings = {{Severity::kOk, sizes}};
  if (free_bytes < std::max(bytes, kLeastFreeBytes)) {
    findings = {{free_bytes < kLeastFreeBytes ? Severity::kProblem : Severity::kWarning, sizes,
                 "make room: an upgrade needs as much again"}};
  }
  for (const std::string& caveat : caveats_on_upgrade(site.database))
    findings.push_back(
        {Severity::kWarning, caveat, "look at them, and run `jobmeter accept --upgrade`"});
  return findings;
}

Findings check_sources(const Examined& site) {
  Findings findings;
  std::vector<std::string> names;
  const Arguments arguments = arguments_of_timer(site.arguments);  // The targets point into it.
  try {
    for (const ReconcileTarget& target : reconcile_targets_of(arguments)) {
      for (const std::string& failure : target.paths.failures)
        findings.push_back(
            {Severity::kProblem, failure, "mount it, or correct the path in the config"});
      for (const NamedPath& one : target.paths.readable) names.push_back(one.path);
      if (target.to_ask != nullptr) names.push_back(target.to_ask->exporter.value().name);
    }
  } catch (const UsageError&) {
    findings.push_back(
        {Severity::kProblem, "the config names nothing to read", "set logs, or sacct = yes"});
  }
  if (!names.empty()) findings.push_back({Severity::kOk, "reconcile reads " + first_few(names)});
  for (const std::string& warning :
       unread_file_warnings(site.database, {site.now - 31 * kDayS, kLatestTime}))
    findings.push_back({Severity::kProblem, warning, "mend that, and run `jobmeter reconcile`"});
  const auto ends = span_of_run_ends(site.database);
  if (!ends || ends->end < site.now - 7 * kDayS) {
    findings.push_back(
        {Severity::kWarning,
         ends ? "no run has ended since " + site.database.calendar().day(ends->end - 1)
              : "there is no run yet",
         "if jobs do end, see that the scheduler's accounting is on, and goes where the config "
         "says"});
  }
  return findings;
}

Findings check_backups(const Examined& site) {
  constexpr std::int64_t kOldS = 8 * kDayS;
  constexpr const char* kRemedy = "run `jobmeter backup COPY` each night, to another disk";
  const auto last = last_backup_of(site.database.path());
  if (!last) return {{Severity::kWarning, "no backup is known", kRemedy}};
  const std::string text =
      fmt::format("the last was made on {}, as {}", site.database.calendar().day(last->time),
                  last->copy.string());
  if (last->time < site.now - kOldS) return {{Severity::kWarning, text, kRemedy}};
  if (last->is_on_same_file_system)
    return {{Severity::kWarning, text + ", on the database's own file system",
             "see that it is copied to another disk"}};
  return {{Severity::kOk, text}};
}

Findings check_limits(const Examined& site) {
  std::vector<Balance> balances =
      balances_of(site.database, policy_of(site.database), std::nullopt, site.now).balances;
  std::erase_if(balances, [](const Balance& balance) { return !balance.can_refuse(); });
  if (balances.empty()) return {{Severity::kOk, "no grant or limit can refuse a job"}};
  const auto spent = std::ranges::count_if(balances, &Balance::is_spent);
  Findings findings;
  check_enforcing(site, balances, findings);
  const bool is_enforced = !findings.empty();
  findings.insert(
      findings.begin(),
      {Severity::kOk,
       fmt::format("{} can refuse jobs, {} of them spent{}",
                   counted(std::ssize(balances), "balance"), spent,
                   is_enforced ? "" : "; that takes the submit check, which doctor cannot see")});
  for (const char* suffix : {kRefusalLog, kHoldsFile}) {
    const std::filesystem::path file = path_of_check_file(site.database.path(), suffix);
    if (!std::filesystem::exists(file))
      findings.push_back({Severity::kWarning,
                          fmt::format("the submit check lacks its file {}", file.string()),
                          "make it, empty, with the database's group and the mode 660"});
  }
  return findings;
}

}  // namespace jobmeter
