#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <set>
#include <system_error>

#include "reconciler/answers/balances.h"
#include "reconciler/answers/caveats.h"
#include "reconciler/commands/account_target.h"
#include "reconciler/commands/billing_options.h"
#include "reconciler/commands/commands.h"
#include "reconciler/commands/remote.h"
#include "reconciler/commands/user_options.h"
#include "reconciler/model/wording.h"
#include "reconciler/output/balance_tables.h"
#include "reconciler/store/export_cursors.h"
#include "reconciler/store/policy.h"
#include "reconciler/store/scoped_database.h"

namespace jobmeter {
namespace {

Cluster refusing_cluster(const Database& database, const Arguments& arguments) {
  const std::vector<Cluster> clusters = database.clusters();
  const auto name = arguments.get("cluster");
  if (!name && clusters.size() > 1)
    throw UsageError("the database has several clusters; name one with --cluster");
  const auto found = name ? std::ranges::find(clusters, *name, &Cluster::name) : clusters.begin();
  if (found != clusters.end()) return *found;
  throw std::runtime_error(name ? fmt::format("there is no cluster '{}'", *name)
                                : "no run has been read so far");
}

// A job that names no QOS gets its association's only one, which Slurm does not tell its check.
std::map<AssociationName, std::string> sole_qos_among(const std::vector<Refusal>& refusals,
                                                      const Database& database,
                                                      const Cluster& cluster,
                                                      Arguments arguments) try {
  if (refusals.empty() || !rates_use("qos", policy_of(database)) ||
      export_cursors(database).empty())
    return {};
  arguments.options["cluster"] = {cluster.name};
  const AccountTarget target = account_target_of(arguments);
  const auto client = target.client();
  target.find_cluster(database, client->cluster_name());
  auto sole = client->list_sole_qos();
  std::set<std::string> accounts;
  for (const Refusal& refusal : refusals) accounts.insert(refusal.account);
  std::erase_if(sole, [&](const auto& one) { return !accounts.contains(one.first.account); });
  return sole;
} catch (const std::runtime_error& error) {
  warn(fmt::format("{}. So a job that names no QOS and has no default counts as `normal`",
                   error.what()));
  return {};
}

// The scheduler reads the file as a user of its own, and at any moment.
int write_refusals_file(const Arguments& arguments) {
  namespace fs = std::filesystem;
  constexpr std::int64_t kFreshS = 3600;
  for (const char* other : {"payer", "user", "below", "grants"}) {
    if (arguments.has(other))
      throw UsageError(fmt::format("--refusals does not go with --{}", other));
  }
  const std::string path = arguments.require("refusals");
  if (fs::exists(path) && !fs::is_regular_file(fs::symlink_status(path)))
    throw UsageError(path + " is not a plain file");
  const Database database = open_database(arguments, Database::Access::kRead);
  std::string first_word;
  if (std::ifstream(path) >> first_word && first_word != "expires")
    throw UsageError(path + " is another file, and would be overwritten");
  const std::int64_t now = time_option(arguments, database.calendar());
  const Cluster cluster = refusing_cluster(database, arguments);
  const auto refusals = refusals_on(database, policy_of(database), cluster, now);
  const auto sole_qos = sole_qos_among(refusals, database, cluster, arguments);
  const std::string draft = fmt::format("{}.{}.new", path, getpid());
  std::ofstream file(draft);
  write_refusals(file, refusals, sole_qos,
                 may_be_free_if_reserved(policy_of(database), cluster.name, now), now + kFreshS);
  if (!file.flush()) {
    const int cause = errno;
    unlink(draft.c_str());
    throw std::system_error(cause, std::generic_category(), "cannot write " + path);
  }
  fs::permissions(draft, fs::perms::group_read | fs::perms::others_read, fs::perm_options::add);
  fs::rename(draft, path);
  return kExitDone;
}

void warn_of_lapses(const std::vector<Balance>& balances, const Currency& currency,
                    const std::string& today) {
  constexpr std::int64_t kMostWarnings = 5;
  std::int64_t count = 0;
  for (const Balance& balance : balances) {
    for (const GrantLeft& one : lapsing_soon(balance, today)) {
      if (++count > kMostWarnings) continue;
      warn(fmt::format(
          "at {}'s present pace, {} {} of grant {} will lapse unused after {}", balance.payer,
          format_amount(one.lapses.value_or(Cost()), decimals_shown(balance.unit, currency)),
          balance.unit, one.grant->id, one.until));
    }
  }
  if (count > kMostWarnings)
    warn(fmt::format("units of {} will lapse soon too; --grants shows them",
                     counted(count - kMostWarnings, "other grant")));
}

int run_balance(const Arguments& arguments) {
  if (arguments.has("refusals")) return write_refusals_file(arguments);
  if (arguments.has("cluster"))
    throw UsageError("--cluster goes only with --refusals; a grant holds on all clusters");
  const Format format = arguments.format();
  const auto below = parse_percent(arguments.get("below").value_or(""));
  if (arguments.has("below") && !below) throw UsageError("--below takes a percentage up to 100");
  if (arguments.has("payer") && arguments.has("user"))
    throw UsageError("give --payer or --user, not both");
  const Database database = open_database(arguments, Database::Access::kRead);
  const Policy& policy = policy_of(database);
  const std::int64_t now = time_option(arguments, database.calendar());
  std::optional<PayerNames> payers;
  std::optional<std::string> user;
  if (const auto payer = arguments.get("payer")) {
    if (!sees_balance_of(database, *payer))
      throw NotFoundError(fmt::format("'{}' is not one of your payers", *payer));
    payers = {*payer};
  } else if (arguments.has("user")) {
    user = user_option(arguments);
    payers = payers_of_user(database, policy,
                            {*user, groups_with(job_group_option(arguments, *user), *user)}, now);
  }
  auto [balances, caveats] = balances_of(database, policy, payers, now, user);
  std::ranges::for_each(caveats_on_recent_runs(database, now), warn);
  std::ranges::for_each(caveats, warn);
  if (below) std::erase_if(balances, [&](const Balance& one) { return !one.is_below(*below); });
  warn_of_lapses(balances, policy.currency, database.calendar().day(now));
  (arguments.has("grants") ? write_grants_left : write_balances)(*arguments.out, format, balances,
                                                                 policy.currency);
  return kExitDone;
}

int run_history(const Arguments& arguments) {
  const Format format = arguments.format();
  const std::string payer = arguments.require("payer");
  const Database database = open_database(arguments, Database::Access::kRead);
  if (!sees_all_of(database, payer))
    throw NotFoundError(fmt::format("you are no manager of '{}'", payer));
  const Policy& policy = policy_of(database);
  const std::int64_t now = time_option(arguments, database.calendar());
  std::vector<BalanceChange> changes = history_of(database, policy, payer, now);
  if (arguments.has("unit")) {
    const std::string unit = unit_option(arguments, policy.currency);
    std::erase_if(changes, [&](const BalanceChange& change) { return change.unit != unit; });
  }
  if (changes.empty())
    warn(fmt::format("{} has no such grant that has begun by {}", payer,
                     database.calendar().day(now)));
  write_history(*arguments.out, format, payer, changes, policy.currency);
  return kExitDone;
}

}  // namespace

std::vector<Command> balance_commands() {
  return served(std::vector<Command>{
      {.name = "balance",
       .summary = "Show what payers have left of their grants and limits",
       .details =
           "Available is what remains of the grants in force, plus their largest "
           "overdraft, less what running and queued jobs reserve. Each limit has a row of its own. "
           "runs_out is the day on which nothing remains, and lapses is what will expire "
           "unused, both at the pace of the last 30 days or since the first grant began.",
       .options = {db_option(),
                   {"payer", "NAME", "only this payer's"},
                   {"user", "NAME", "only those of this user's payers, and the limits on the user"},
                   group_option(),
                   {"below", "PERCENT", "only those with less than this share left"},
                   {"grants", "", "instead, give a row for each grant"},
                   {"refusals", "FILE",
                    "instead, write who has nothing left, for Slurm's submit check"},
                   {"cluster", "NAME", "with --refusals: the cluster that reads the file"},
                   at_option(),
                   format_option()},
       .run = run_balance},
      {.name = "allocation history",
       .summary = "Show how a payer's balance came about, like a bank statement",
       .details =
           "It has each grant, entry, month's use and expiry, with the balance after it. The last "
           "balance is that of `jobmeter balance`, before what is reserved or may be overdrawn.",
       .options = {db_option(),
                   {"payer", "NAME", "whose"},
                   {"unit", "NAME", "only this unit's"},
                   at_option(),
                   format_option()},
       .run = run_history}});
}

}  // namespace jobmeter
