#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <system_error>

#include "parsers/text.h"
#include "parsers/values.h"
#include "reconciler/answers/balances.h"
#include "reconciler/commands/billing_options.h"
#include "reconciler/commands/commands.h"
#include "reconciler/commands/remote.h"
#include "reconciler/model/hosts.h"
#include "reconciler/model/threads.h"
#include "reconciler/output/balance_tables.h"
#include "reconciler/store/policy.h"
#include "reconciler/web/accounts.h"

namespace jobmeter {
namespace {

constexpr int kExitRefused = 3;

// --group, or else the one that the user's jobs would run under.
std::string group_option(const Arguments& arguments, const std::string& user) {
  if (const auto named = arguments.get("group")) return *named;
  return primary_group_of(user);
}

// A caller of the service stands for --user, and may name no other.
std::string user_option(const Arguments& arguments) {
  if (arguments.store == nullptr) return arguments.require("user");
  const CallerScope& scope = arguments.store->scope();
  if (!arguments.has("user")) return scope.user;
  if (!scope.is_administrator && arguments.get("user") != scope.user)
    throw NotFoundError("only an administrator may ask in the name of another user");
  return arguments.require("user");
}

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

// The scheduler reads the file as a user of its own, and at any moment.
int write_refusals_file(const Arguments& arguments) {
  namespace fs = std::filesystem;
  constexpr std::int64_t kFreshS = 3600;
  for (const char* other : {"payer", "user", "below"}) {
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
  const auto refusals =
      refusals_on(database, policy_of(database), refusing_cluster(database, arguments), now);
  const std::string draft = fmt::format("{}.{}.new", path, getpid());
  std::ofstream file(draft);
  write_refusals(file, refusals, now + kFreshS);
  if (!file.flush()) {
    const int cause = errno;
    unlink(draft.c_str());
    throw std::system_error(cause, std::generic_category(), "cannot write " + path);
  }
  fs::permissions(draft, fs::perms::group_read | fs::perms::others_read, fs::perm_options::add);
  fs::rename(draft, path);
  return kExitDone;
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
  std::optional<std::string> payer = arguments.get("payer");
  if (arguments.has("user")) {
    const std::string user = user_option(arguments);
    const std::string group = group_option(arguments, user);
    payer = policy.payers.payer_of({.user = user, .group = group, .start_time = now}).payer;
  }
  if (payer && !sees_balance_of(database, *payer))
    throw NotFoundError(fmt::format("'{}' is not one of your payers", *payer));
  auto [balances, caveats] = balances_of(database, policy, payer, now);
  std::ranges::for_each(caveats, warn);
  if (below) std::erase_if(balances, [&](const Balance& one) { return !one.is_below(*below); });
  write_balances(*arguments.out, format, balances, policy.currency);
  return kExitDone;
}

// A decimal number times `scale`, to the nearest whole, or else what `parse_other` makes of the
// text.
std::int64_t scaled_option(const Arguments& arguments, std::string_view name, std::int64_t scale,
                           std::optional<std::int64_t> (*parse_other)(std::string_view),
                           std::string_view examples) {
  constexpr std::int64_t kLargest = 1'000'000'000;
  const std::string text = arguments.require(name);
  std::optional<__int128> whole = parse_other(text);
  if (const auto number = parse_fraction(text)) {
    const auto doubled = product_of(*number, {__int128{2} * scale});
    whole = doubled && number->numerator >= 0 ? std::optional((floor_of(*doubled) + 1) / 2)
                                              : std::nullopt;
  }
  if (whole && *whole >= 0 && *whole <= __int128{kLargest} * scale)
    return static_cast<std::int64_t>(*whole);
  throw UsageError(fmt::format("--{} takes {}, not '{}'", name, examples, text));
}

std::int64_t job_count_option(const Arguments& arguments, std::string_view name,
                              std::int64_t otherwise) {
  const std::int64_t count = arguments.count(name).value_or(otherwise);
  if (count > kMostCores) throw UsageError(fmt::format("--{} takes {} at most", name, kMostCores));
  return count;
}

JobRequest request_option(const Arguments& arguments) {
  const std::string user = user_option(arguments);
  JobRequest request{.user = valid_utf8(user),
                     .group = valid_utf8(group_option(arguments, user)),
                     .account = valid_utf8(arguments.get("account").value_or("")),
                     .queue = arguments.get("queue").value_or(""),
                     .qos = arguments.get("qos").value_or(""),
                     .gpu_type = arguments.get("gpu-type").value_or(""),
                     .cluster = arguments.get("cluster").value_or(""),
                     .node_class = arguments.get("node-class").value_or(""),
                     .walltime_s = scaled_option(arguments, "hours", 3600, parse_duration,
                                                 "hours such as 1.5 or 1:30:00"),
                     .nodes = job_count_option(arguments, "nodes", 1),
                     .gpus = job_count_option(arguments, "gpus", 0),
                     .exclusive = arguments.has("exclusive"),
                     .tasks = job_count_option(arguments, "tasks", 1)};
  request.cores = job_count_option(arguments, "cores", request.nodes);
  request.threads_per_core = arguments.count("threads-per-core");
  if (request.threads_per_core == 0 || request.threads_per_core > kMostThreadsPerCore)
    throw UsageError(
        fmt::format("--threads-per-core takes a number from 1 to {}", kMostThreadsPerCore));
  if (arguments.has("memory-gb"))
    request.memory_bytes =
        scaled_option(arguments, "memory-gb", 1 << 30, parse_size, "a size such as 1.5 or 1536mb");
  for (const std::string& resource : arguments.all("resource")) {
    const std::size_t sign = resource.find('=');
    if (sign == 0 || sign == std::string::npos)
      throw UsageError(fmt::format("--resource takes NAME=VALUE, not '{}'", resource));
    request.resources[resource.substr(0, sign)] = resource.substr(sign + 1);
  }
  return request;
}

// A check has a second, so it never starts an upgrade. And whatever goes wrong, the job is
// admitted.
int check_job(const Arguments& arguments, JobRequest request) {
  try {
    const Database database = open_database(arguments, Database::Access::kReadAsItIs);
    const Policy& policy = policy_of(database);
    request.time = time_option(arguments, database.calendar());
    const std::string payer = payer_of_request(policy, request);
    const bool is_secret = !sees_balance_of(database, payer);
    if (is_secret) arguments.store->add_balance_of(payer);
    Quote quote = quote_for(database, policy, request);
    quote.is_balance_secret = is_secret;
    std::ranges::for_each(quote.caveats, warn);
    const auto refusal =
        refusal_of(quote, request, policy.currency, arguments.has("require-allocation"));
    if (!refusal) return kExitDone;
    *arguments.out << printable(*refusal) << '\n';
    return kExitRefused;
  } catch (const UsageError&) {
    throw;
  } catch (const std::exception& error) {
    return admit_unchecked(error.what());
  }
}

int run_quote(const Arguments& arguments) {
  const Format format = arguments.format();
  JobRequest request = request_option(arguments);
  if (arguments.has("check")) return check_job(arguments, request);
  if (arguments.has("require-allocation"))
    throw UsageError("--require-allocation goes only with --check");
  const Database database = open_database(arguments, Database::Access::kRead);
  const Policy& policy = policy_of(database);
  request.time = time_option(arguments, database.calendar());
  const Quote quote = quote_for(database, policy, request);
  std::ranges::for_each(quote.caveats, warn);
  if (!quote.rate_id) warn("no rate is in force for this job, so it would be unpriced");
  if (const auto refusal = refusal_of(quote, request, policy.currency, false)) warn(*refusal);
  write_quote(*arguments.out, format, quote, policy.currency);
  return kExitDone;
}

}  // namespace

std::vector<Command> balance_commands() {
  const Option at = {"at", "TIME", "a date or epoch seconds that stands for now"};
  const Option group = {"group", "NAME",
                        "the user's group (default: their primary one on this machine)"};
  return served(std::vector<Command>{
      {.name = "balance",
       .summary = "Show what payers have left of their grants",
       .details = "Available is what remains of the grants in force, plus their largest "
                  "overdraft, less what running jobs reserve. runs_out is the day on which "
                  "nothing remains at the last 30 days' pace.",
       .options =
           {db_option(),
            {"payer", "NAME", "only this payer's"},
            {"user", "NAME", "only that of the payer of this user's jobs that name no account"},
            group,
            {"below", "PERCENT", "only those with less than this share left"},
            {"refusals", "FILE", "instead, write who has nothing left, for Slurm's submit check"},
            {"cluster", "NAME", "with --refusals: the cluster that reads the file"},
            at,
            format_option()},
       .run = run_balance},
      {.name = "quote",
       .summary = "Say what a job would cost, or check that it may run",
       .details = "Counts are the whole job's. It is taken to succeed, and to keep its cores "
                  "busy for all its hours.\n\n"
                  "--check prints nothing for a job that may run. For one that may not, it "
                  "prints a sentence for the user and exits with 3. If it cannot tell, it "
                  "warns and admits the job.",
       .options = {db_option(),
                   {"user", "NAME", "who submits it (default with a server: you)"},
                   group,
                   {"account", "NAME", "the account or project that it names"},
                   {"queue", "NAME", "its queue or partition"},
                   {"qos", "NAME", "its quality of service"},
                   {"cluster", "NAME", "its cluster, if the database has several"},
                   {"hours", "H", "its walltime: 1.5 or 1:30:00"},
                   {"nodes", "N", "default: 1"},
                   {"cores", "N", "default: one for each node"},
                   {"gpus", "N", "default: 0"},
                   {"gpu-type", "NAME", "such as a100"},
                   {"memory-gb", "M", "1.5 or 1536mb (default: 0)"},
                   {"resource", "NAME=VALUE", "anything else that it requests", true},
                   {"exclusive", "", "it asks for whole nodes"},
                   {"node-class", "NAME", "the class of its first node"},
                   {"threads-per-core", "N",
                    "of its nodes (default: as for the last run in its queue)"},
                   {"tasks", "N", "it is an array of so many such jobs"},
                   at,
                   {"check", "", "only check that it may run"},
                   {"require-allocation", "", "with --check: refuse payers that have no grant"},
                   format_option()},
       .run = run_quote}});
}

}  // namespace jobmeter
