#include <fmt/format.h>

#include <algorithm>
#include <ctime>

#include "parsers/text.h"
#include "parsers/values.h"
#include "reconciler/commands/billing_options.h"
#include "reconciler/commands/commands.h"
#include "reconciler/commands/remote.h"
#include "reconciler/commands/user_options.h"
#include "reconciler/model/hosts.h"
#include "reconciler/model/system_accounts.h"
#include "reconciler/model/threads.h"
#include "reconciler/output/balance_tables.h"
#include "reconciler/store/check_files.h"
#include "reconciler/store/holds.h"
#include "reconciler/store/policy.h"
#include "reconciler/store/scoped_database.h"

namespace jobmeter {
namespace {

constexpr int kExitRefused = 3;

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

std::vector<Option> job_options() {
  return {group_option(),
          {"account", "NAME", "the account or project that it names"},
          {"queue", "NAME", "its queue or partition"},
          {"qos", "NAME", "its quality of service"},
          {"reservation", "NAME", "the reservation that it runs in"},
          {"hours", "H", "its walltime: 1.5 or 1:30:00"},
          {"nodes", "N", "default: 1"},
          {"cores", "N", "default: one for each node"},
          {"gpus", "N", "default: 0"},
          {"gpu-type", "NAME", "such as a100"},
          {"memory-gb", "M", "1.5 or 1536mb (default: 0)"},
          {"resource", "NAME=VALUE", "anything else that it requests", true},
          {"exclusive", "", "it asks for whole nodes"},
          {"node-class", "NAME", "the class of its first node"},
          {"threads-per-core", "N", "of its nodes (default: as for the last run in its queue)"},
          {"tasks", "N", "it is an array of so many such jobs"}};
}

JobRequest request_option(const Arguments& arguments) {
  const std::string user = user_option(arguments);
  const std::string group = job_group_option(arguments, user);
  JobRequest request{.user = user,
                     .group = group,
                     .all_groups = [=] { return groups_with(group, user); },
                     .account = valid_utf8(arguments.get("account").value_or("")),
                     .queue = arguments.get("queue").value_or(""),
                     .qos = arguments.get("qos").value_or(""),
                     .reservation = arguments.get("reservation").value_or(""),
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

// --was gives the options that the job had.
std::optional<JobRequest> earlier_request_option(const Arguments& arguments) {
  if (!arguments.has("was")) return std::nullopt;
  Arguments earlier = arguments;
  std::erase_if(earlier.options,
                [](const auto& one) { return one.first != "user" && one.first != "cluster"; });
  for (const std::string& option : arguments.all("was")) {
    const std::size_t sign = std::min(option.find('='), option.size());
    const std::string name = option.substr(0, sign);
    if (std::ranges::count(job_options(), name, &Option::name) == 0)
      throw UsageError(
          fmt::format("--was takes an option of the job, as in hours=2, not '{}'", option));
    earlier.options[name].push_back(option.substr(std::min(sign + 1, option.size())));
  }
  return request_option(earlier);
}

// Nothing unless a balance could refuse the payer's jobs, and the user could submit this one.
std::optional<Hold> hold_for(const Quote& quote, const JobRequest& request, const Policy& policy,
                             bool trusts_group) {
  const BillableRun owner{.user = request.user, .group = request.group, .start_time = request.time};
  if (std::ranges::none_of(quote.balances, &Balance::can_refuse) ||
      !policy.payers.is_open_to(quote.payer, owner))
    return std::nullopt;
  if (!trusts_group && !request.group.empty() &&
      std::ranges::count(groups_of_user(request.user), request.group) == 0)
    return std::nullopt;
  Hold hold{request.time, quote.cluster, request.user};
  for (const QuotedUnit& unit : quote.units) {
    if (unit.least.amount > Cost()) hold.use.push_back(unit.least);
  }
  return hold.use.empty() ? std::nullopt : std::optional(hold);
}

// A check has a second, so it never starts an upgrade. And whatever goes wrong, the job is
// admitted.
int check_job(const Arguments& arguments, JobRequest request) {
  if (arguments.has("reserve") && arguments.has("at"))
    throw UsageError("--reserve does not go with --at");
  const auto before = earlier_request_option(arguments);
  try {
    const Database database = open_database(arguments, Database::Access::kReadAsItIs);
    const Policy& policy = policy_of(database);
    request.time = time_option(arguments, database.calendar());
    Quote quote;
    const auto judge = [&] {
      quote = quote_for(database, policy, request, true, before);
      return refusal_of(quote, request, policy.currency, arguments.has("require-allocation"));
    };
    const auto count_holds = [&] { return read_holds(database.path(), request.time).size(); };
    const std::size_t holds_seen = arguments.has("reserve") ? count_holds() : 0;
    auto refusal = judge();
    std::ranges::for_each(quote.caveats, warn);
    const bool is_served = arguments.store != nullptr;
    const auto hold = arguments.has("reserve") && !refusal
                          ? hold_for(quote, request, policy, sees_everything(database))
                          : std::nullopt;
    if (hold) {
      HoldWriter writer(database.path());
      // Another check may have taken the same units meanwhile.
      if (count_holds() != holds_seen) refusal = judge();
      if (!refusal) writer.add(*hold);
      if (!writer.has_file() && !is_served) {
        warn(fmt::format("nothing is reserved, as {} cannot be written",
                         path_of_check_file(database.path(), kHoldsFile).string()));
      }
    }
    if (!refusal) return kExitDone;
    log_refusal(database.path(), {std::time(nullptr), request.user, request.account, quote.payer,
                                  request.queue, *refusal});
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
  for (const char* option : {"require-allocation", "reserve", "was"}) {
    if (arguments.has(option)) throw UsageError(fmt::format("--{} goes only with --check", option));
  }
  const Database database = open_database(arguments, Database::Access::kRead);
  const Policy& policy = policy_of(database);
  request.time = time_option(arguments, database.calendar());
  const Quote quote = quote_for(database, policy, request, false);
  std::ranges::for_each(quote.caveats, warn);
  if (const auto refusal = refusal_of(quote, request, policy.currency, false)) warn(*refusal);
  write_quote(*arguments.out, format, quote, policy.currency);
  return kExitDone;
}

int run_refusals(const Arguments& arguments) {
  constexpr std::int64_t kUsualCount = 100;
  const Format format = arguments.format();
  const std::int64_t most = arguments.count("last").value_or(kUsualCount);
  const Database database = open_database(arguments, Database::Access::kRead);
  auto [jobs, caveats] = refused_jobs(database, arguments.get("user"), arguments.get("payer"));
  std::ranges::for_each(caveats, warn);
  if (std::ssize(jobs) > most) {
    if (!arguments.has("last"))
      warn(fmt::format("these are the last {} of {}; --last shows more", most, jobs.size()));
    jobs.erase(jobs.begin(), jobs.end() - most);
  }
  write_refused_jobs(*arguments.out, format, jobs, database.calendar());
  return kExitDone;
}

}  // namespace

std::vector<Command> quote_commands() {
  std::vector<Option> options = job_options();
  options.insert(options.begin(),
                 {db_option(),
                  {"user", "NAME", "who submits it (default with a server: you)"},
                  {"cluster", "NAME", "its cluster, if the database has several"}});
  options.insert(options.end(),
                 {at_option(),
                  {"check", "", "only check that it may run"},
                  {"reserve", "", "with --check: if it may, hold its charge for two minutes"},
                  {"was", "OPTION=VALUE",
                   "with --check: it is queued, and asked for this; repeat for each option", true},
                  {"require-allocation", "", "with --check: refuse payers that have no grant"},
                  format_option()});
  return served(std::vector<Command>{
      {.name = "quote",
       .summary = "Say what a job would cost, or check that it may run",
       .details =
           "Counts are the whole job's. It is taken to succeed, and to keep its cores "
           "busy for all its hours.\n\n"
           "--check prints nothing for a job that may run. For one that may not, it "
           "prints a sentence for the user, logs it, and exits with 3. If it cannot tell, it "
           "warns and admits the job.",
       .options = options,
       .run = run_quote},
      {.name = "refusals",
       .summary = "List the jobs that the submit check refused, and why",
       .details =
           "It has what `jobmeter quote --check` refused, as Torque and PBS ask it. Slurm's check "
           "writes its refusals to slurmctld's log.",
       .options = {db_option(),
                   {"user", "NAME", "only this user's"},
                   {"payer", "NAME", "only this payer's"},
                   {"last", "N", "only the latest so many (default: 100)"},
                   format_option()},
       .run = run_refusals}});
}

}  // namespace jobmeter
