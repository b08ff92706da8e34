#include <fmt/format.h>

#include <algorithm>
#include <iostream>
#include <iterator>

#include "parsers/text.h"
#include "reconciler/commands/billing_options.h"
#include "reconciler/commands/commands.h"
#include "reconciler/output/grant_tables.h"
#include "reconciler/store/grants.h"
#include "reconciler/store/policy.h"
#include "reconciler/store/runs_by_day.h"

namespace jobmeter {
namespace {

bool caps_the_same(const Limit& one, const Limit& other) {
  return one.payer == other.payer && one.user == other.user && one.unit == other.unit;
}

PolicyChange store_limit(Database& database, Limit limit, const Policy& policy) {
  check_unit_is_charged(policy, limit.unit);
  warn_of_unseen_payers(database, policy, {limit.payer});
  if (!limit.user.empty() && payers_billed_for(database, limit.user).empty())
    warn(fmt::format("no run so far has: user '{}'", limit.user));
  const Signature signature = current_signature();
  limit.id = add_limit(database, limit, signature);
  PolicyChange change{fmt::format("Set {}.", describe(limit))};
  for (const Limit& old : policy.limits) {
    if (old.removed || !caps_the_same(limit, old)) continue;
    if (old.recurrence == limit.recurrence && old.validity.from == limit.validity.from) {
      remove_limit(database, old.id, signature, limit.id);
      change.notes.push_back(fmt::format("It replaces limit {}.", old.id));
    } else if (is_by(limit.validity.from, old.validity.until) &&
               is_by(old.validity.from, limit.validity.until)) {
      change.notes.push_back(fmt::format("Jobs must also keep within {}.", describe(old)));
    }
  }
  return change;
}

int run_limit_set(const Arguments& arguments) {
  for (const char* name : {"payer", "user", "from"}) {
    if (arguments.get(name) == "") throw UsageError(fmt::format("--{} cannot be empty", name));
  }
  arguments.require("from");
  arguments.require("unit");
  validity_option(arguments, Calendar("UTC"));
  Limit limit{.payer = valid_utf8(arguments.require("payer")),
              .user = valid_utf8(arguments.get("user").value_or("")),
              .amount = amount_option(arguments, "amount"),
              .recurrence = recurrence_option(arguments)};
  Database database = open_database(arguments, Database::Access::kWrite);
  const auto set = [&] {
    const Policy policy = read_policy(database);
    limit.unit = unit_option(arguments, policy.currency);
    limit.validity = validity_option(arguments, database.calendar());
    return store_limit(database, limit, policy);
  };
  return run_policy_change(database, arguments, set, Reach::kThoseOfItsRuns);
}

int run_limit_remove(const Arguments& arguments) {
  const std::int64_t id = id_operand(arguments.operands.front());
  Database database = open_database(arguments, Database::Access::kWrite);
  const auto remove = [&]() -> PolicyChange {
    const Policy policy = read_policy(database);
    const auto found = std::ranges::find(policy.limits, id, &Limit::id);
    if (found == policy.limits.end() || found->removed)
      throw std::runtime_error(fmt::format("no limit {} stands", id));
    const auto restored = remove_limit(database, id, current_signature());
    return {
        .message = fmt::format(
            "Removed {}.{}", describe(*found),
            restored ? fmt::format(" Limit {}, which it replaced, holds again.", *restored) : ""),
        .notes = lifted_limits_since(policy, database)};
  };
  return run_policy_change(database, arguments, remove, Reach::kThoseOfItsRuns);
}

int run_limit_list(const Arguments& arguments) {
  const Format format = arguments.format();
  const Database database = open_database(arguments, Database::Access::kRead);
  auto limits = read_limits(database);
  std::erase_if(limits, [&](const Signed<Limit>& entry) {
    const Limit& limit = entry.value;
    return (limit.removed && !arguments.has("all")) ||
           arguments.get("payer").value_or(limit.payer) != limit.payer ||
           arguments.get("user").value_or(limit.user) != limit.user;
  });
  write_limits(std::cout, format, limits, arguments.has("all"), database.calendar());
  return kExitDone;
}

}  // namespace

std::vector<Command> limit_commands() {
  std::vector<Option> options = {
      db_option(),
      {"payer", "NAME", "whose use it caps, with that of the payers below it"},
      {"user", "NAME", "cap only this user's part of that use"},
      {"unit", "NAME", "as a rate charges it, or the currency"},
      {"amount", "N", "how much may be used"},
      {"from", "DATE", "the first day that counts"},
      {"to", "DATE", "the last day (default: none)"}};
  std::ranges::copy(recurrence_options("count afresh"), std::back_inserter(options));
  options.push_back(dry_run_option());
  return {{.name = "limit set",
           .summary = "Cap what a payer, or one of its users, may use",
           .details = "The submit check refuses jobs beyond it. It pays for nothing, and changes "
                      "no invoice. One in the currency caps what use comes to before any "
                      "prepayment. It replaces a limit with the same payer, user, unit, period and "
                      "first day.",
           .options = options,
           .run = run_limit_set},
          {.name = "limit list",
           .summary = "List the limits",
           .details = "`jobmeter balance` shows what they leave.",
           .options = {db_option(),
                       {"payer", "NAME", "only this payer's"},
                       {"user", "NAME", "only those on this user"},
                       {"all", "", "removed ones too"},
                       format_option()},
           .run = run_limit_list},
          {.name = "limit remove",
           .summary = "Take back a limit",
           .operands = {"ID", 1, 1},
           .options = {db_option(), dry_run_option()},
           .run = run_limit_remove}};
}

}  // namespace jobmeter
