#include <fmt/format.h>

#include "parsers/text.h"
#include "reconciler/charging/syncing.h"
#include "reconciler/commands/billing_options.h"
#include "reconciler/commands/commands.h"
#include "reconciler/commands/follow_up.h"
#include "reconciler/commands/sheet_options.h"
#include "reconciler/store/policy.h"

namespace jobmeter {
namespace {

AccountList accounts_in_operand(const Arguments& arguments) try {
  return scheduler_with_accounts(arguments).accounts.value().read_dump(text_of_operand(arguments));
} catch (const std::runtime_error& error) {
  throw std::runtime_error(
      fmt::format("{}: {}. Nothing was changed", arguments.operands.front(), error.what()));
}

std::optional<CapImport> cap_import_option(const Arguments& arguments, const Database& database) {
  if (!arguments.has("grants")) return std::nullopt;
  const Policy policy = read_policy(database);
  const std::string unit = unit_option(arguments, policy.currency, "grants");
  check_unit_is_charged(policy, unit);
  return CapImport{unit, validity_option(arguments, database.calendar())};
}

void check_sync_options(const Arguments& arguments) {
  if (arguments.has("grants")) arguments.require("from");
  if (!arguments.has("grants") && (arguments.has("from") || arguments.has("to")))
    throw UsageError("--from and --to go with --grants; --on dates the changes to rules");
  if (!arguments.operands.empty() && (arguments.has("cluster") || arguments.has("sacct-cluster")))
    throw UsageError("a dump names its own cluster");
}

int run_payer_sync(const Arguments& arguments) {
  check_sync_options(arguments);
  std::optional<AccountTarget> target;
  if (arguments.operands.empty()) target = account_target_of(arguments);
  SyncRequest request{
      .list = target ? target->client()->list_accounts() : accounts_in_operand(arguments),
      .is_dated = arguments.has("on"),
      .is_known_whole = arguments.has("yes"),
      .signature = current_signature()};
  Database database = open_or_make_database(arguments);
  request.date = day_option(arguments, database.calendar(), "on");
  request.caps = cap_import_option(arguments, database);
  const AccountSync sync(database, request);
  // So that `cluster set` can follow, before any job has run.
  if (target && !arguments.has("dry-run")) target->choose_cluster(database, request.list.cluster);
  if (sync.changes_something())
    return run_policy_change(database, arguments, [&] { return sync.store(database); });
  *arguments.out << printable(sync.describe_list()) << " Nothing has changed.\n";
  return kExitDone;
}

}  // namespace

void sync_by_timer(Database& database, const AccountTarget& target, const Arguments& arguments) {
  const Signature signature = current_signature();
  const AccountSync sync(database, {.list = target.client()->list_accounts(),
                                    .date = database.calendar().day(signature.time),
                                    .signature = signature});
  if (sync.changes_something())
    run_policy_change(database, arguments, [&] { return sync.store(database); });
}

Command payer_sync_command() {
  std::vector<Option> options = account_target_options();
  options.insert(
      options.end(),
      {{"on", "DATE", "the day from which changes hold (default: today, and at first the start)"},
       {"grants", "UNIT", "also turn each GrpTRESMins=billing= into a grant, in hours"},
       {"from", "DATE", "with --grants: their first day"},
       {"to", "DATE", "with --grants: their last day (default: none)"},
       {"yes", "", "the list is whole, even if it looks cut short"},
       encoding_option(),
       new_zone_option(),
       dry_run_option()});
  return {
      .name = "payer sync",
      .summary = "Take payers, members and managers from Slurm's accounts",
      .details =
          "It asks sacctmgr, or reads what `sacctmgr dump` or ColdFront has written. Each account "
          "becomes a payer, with its parent. Its users become members, and its coordinators "
          "managers. Rules that you have set yourself are left alone, and go first.",
      .operands = {"[DUMP]", 0, 1},
      .options = options,
      .run = run_payer_sync};
}

}  // namespace jobmeter
