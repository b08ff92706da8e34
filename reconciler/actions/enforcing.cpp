#include "reconciler/actions/enforcing.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <ctime>
#include <fstream>
#include <iterator>
#include <ostream>
#include <system_error>

#include "common/messages.h"
#include "common/run_program.h"
#include "parsers/text.h"
#include "reconciler/answers/balances.h"
#include "reconciler/answers/budgets.h"
#include "reconciler/model/wording.h"
#include "reconciler/store/policy.h"
#include "reconciler/store/scheduler_accounts.h"
#include "reconciler/store/sqlite/file_access.h"

namespace jobmeter {
namespace {

std::string as_shell_line(const CommandLine& command) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("=_+-,./:").find(static_cast<char>(c)) != std::string_view::npos;
  };
  std::vector<std::string> words;
  words.reserve(command.size());
  for (const std::string& word : command)
    words.push_back(std::ranges::all_of(word, is_plain) ? word : sh_quoted(word));
  return fmt::to_string(fmt::join(words, " "));
}

LimitPlan plan_for(const Database& database, const Cluster& cluster, AccountClient& client,
                   bool is_undo) {
  const std::int64_t now = std::time(nullptr);
  LimitRequest request{.cluster = cluster.name,
                       .is_undo = is_undo,
                       .when_spent = when_spent_on(database, cluster),
                       .own = own_settings(database, client.cluster_name()),
                       .now = now};
  const Policy policy = read_policy(database);
  request.payer_of = [&](const std::string& account) {
    return std::string(policy.payers.payer_of_account(account, now));
  };
  if (is_undo) return client.plan_limits(request);
  const std::string today = database.calendar().day(now);
  const PayerNames payers = payers_under_balances(policy, today);
  const Books books(database, policy, payers, now);
  request.budgets = budgets_of(payers, books, policy, today);
  request.sample_jobs = sample_jobs_on(database, policy, cluster, now);
  request.running_jobs = running_jobs_on(database, policy, cluster, now);
  request.need_of = [&](const JobRequest& job, const std::string& payer, const std::string& unit) {
    return books.need_of(job, payer, unit);
  };
  LimitPlan plan = client.plan_limits(request);
  std::vector<std::string> others;
  for (const Cluster& other : database.clusters()) {
    if (other.id != cluster.id) others.push_back(other.name);
  }
  if (!others.empty() && !plan.enforcements.empty()) {
    plan.notes.push_back(
        fmt::format("The balances hold on {} too. {} is offered all that is available after what "
                    "jobs there reserve, so jobs that start on several clusters before the next "
                    "`enforce` can together use it more than once.",
                    first_few(others), cluster.name));
  }
  if (!plan.enforcements.empty() && charges_reservations_whole(policy.rates, cluster.name, now)) {
    plan.notes.emplace_back(
        "Jobs in a reservation that is charged whole cost nothing more, but Slurm holds them back "
        "like other jobs when too little is available.");
  }
  return plan;
}

// For the day when jobmeter or its database does not work. Returns its path, unless it is empty.
std::filesystem::path write_undo_script(const Database& database, AccountClient& client,
                                        const OwnSettings& own) {
  std::string path =
      fmt::format("{}-undo-{}.sh", real_path(database.path()).string(), client.cluster_name());
  const std::vector<CommandLine> commands = client.commands_to_undo(own);
  if (commands.empty()) {
    std::filesystem::remove(path);
    return {};
  }
  std::string text = "#!/bin/sh\n# Takes back what `jobmeter enforce` has set, without jobmeter.\n";
  for (const CommandLine& command : commands) text += as_shell_line(command) + '\n';
  std::ifstream old(path);
  if (std::string(std::istreambuf_iterator<char>(old), {}) == text) return path;
  const std::string draft = path + ".new";
  std::filesystem::remove(draft);
  const Descriptor file = make_private_file(draft);
  if (!file || !(std::ofstream(draft) << text).flush())
    throw std::system_error(errno, std::generic_category(), "cannot write " + draft);
  rename_durably(file, draft, path);
  return path;
}

}  // namespace

EnforceResult enforce(Database& database, const Cluster& cluster, AccountClient& client,
                      EnforceOptions options, std::ostream& log) {
  constexpr int kMostFailuresInARow = 20;  // By then slurmdbd is down, or refuses the caller.
  int failures_in_a_row = 0;
  const std::string name = client.cluster_name();
  const LimitPlan plan = plan_for(database, cluster, client, options.is_undo);
  EnforceResult result{.budgets = std::ssize(plan.enforcements), .notes = plan.notes};
  if (!options.is_dry_run) {
    OwnSettings soon = own_settings(database, name);
    for (const LimitStep& step : plan.steps) {
      for (const auto& [setting, own] : step.during) soon.insert_or_assign(setting, own);
    }
    if (!plan.steps.empty()) write_undo_script(database, client, soon);
  }
  for (const LimitStep& step : plan.steps) {
    if (failures_in_a_row == kMostFailuresInARow) break;
    for (const CommandLine& command : step.commands)
      log << printable(as_shell_line(command)) << '\n' << std::flush;
    if (!options.is_dry_run) {
      database.transaction([&] {
        for (const auto& [setting, own] : step.during)
          save_own_setting(database, name, setting, own);
      });
      try {
        client.take(step);
      } catch (const std::runtime_error& error) {
        report_error(error.what());
        ++result.failed;
        ++failures_in_a_row;
        continue;
      }
      database.transaction([&] {
        for (const SettingName& setting : step.given_back)
          save_own_setting(database, name, setting, std::nullopt);
      });
    }
    if (step.commands.empty()) continue;
    ++result.changed;
    failures_in_a_row = 0;
  }
  if (options.is_dry_run) return result;
  if (result.failed == 0 || result.changed > 0)
    database.transaction([&] { save_enforcements(database, name, plan.enforcements); });
  if (result.failed == 0)
    result.undo_script = write_undo_script(database, client, own_settings(database, name));
  return result;
}

}  // namespace jobmeter
