#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "parsers/text.h"
#include "reconciler/charging/grant_changes.h"
#include "reconciler/commands/billing_options.h"
#include "reconciler/commands/commands.h"
#include "reconciler/store/policy.h"

namespace jobmeter {
namespace {

// A command that is run twice, by a slip or by a script that tries again, would count twice.
void refuse_repeated_entry(const Grant& grant, const GrantEntry& entry, const Decision& decision,
                           const Policy& policy) {
  for (const GrantEntry& old : grant.entries) {
    const Decision& made = policy.decisions.at(old.decision_id);
    if (old.revoked || old.date != entry.date || old.amount != entry.amount ||
        made.kind != decision.kind || made.reason != decision.reason ||
        (made.kind == DecisionKind::kTransfer && made.payer != decision.payer))
      continue;
    throw std::runtime_error(fmt::format(
        "decision {} has done just that; give --again to do it a second time", made.id));
  }
}

std::string what_entry_does(const Decision& decision, const GrantEntry& entry,
                            const MadeEntry& made, const Grant& grant) {
  const std::string name = fmt::format(
      "{}grant {} of {}", grant.recurs() ? "the period from " + made.period_from + " of " : "",
      grant.id, grant.payer);
  const std::string amount =
      fmt::format("{} {}", format_amount(entry.amount.magnitude()), grant.unit);
  if (decision.kind == DecisionKind::kExtend)
    return fmt::format("{} lasts until {}", name, entry.until);
  if (made.new_grant_id)
    return fmt::format("{} gives {} to {}, as grant {}", name, amount, decision.payer,
                       *made.new_grant_id);
  return fmt::format("{} has {} {}", name, amount, entry.amount < Cost() ? "less" : "more");
}

int run_entry(const Arguments& arguments, DecisionKind kind, Cost amount) {
  const std::int64_t id = id_operand(arguments.operands.front());
  const Decision decision{.kind = kind,
                          .payer = valid_utf8(arguments.get("to-payer").value_or("")),
                          .reason = reason_option(arguments),
                          .made = current_signature()};
  Database database = open_database(arguments, Database::Access::kWrite);
  return run_policy_change(database, arguments, [&]() -> PolicyChange {
    const Policy policy = read_policy(database);
    const Grant& grant = standing_grant(policy, id);
    GrantEntry entry{.date = day_option(arguments, database.calendar(), "on"),
                     .amount = amount,
                     .until = validity_option(arguments, database.calendar()).until};
    if (!arguments.has("on")) entry.date = std::max(entry.date, grant.validity.from);
    if (amount != Cost() && !arguments.has("again"))
      refuse_repeated_entry(grant, entry, decision, policy);
    const MadeEntry made = make_entry(database, grant, entry, decision, policy);
    if (made.new_grant_id) warn_of_unseen_payers(database, policy, {decision.payer});
    return {fmt::format(
        "Decision {}: from {} on, {}. With all use so far, it {} {} {}{}.", made.decision_id,
        entry.date, what_entry_does(decision, entry, made, grant),
        made.left < Cost() ? "is overdrawn by" : "has",
        format_amount(made.left.magnitude(), decimals_shown(grant.unit, policy.currency)),
        grant.unit, made.left < Cost() ? "" : " left")};
  });
}

int run_adjust(const Arguments& arguments) {
  const std::string text = arguments.require("by");
  const Cost amount = parse_signed_amount(text).value_or(Cost());
  if (amount == Cost())
    throw UsageError(fmt::format(
        "--by takes a number such as 5000 or -20000, below a trillion and not 0, not '{}'", text));
  return run_entry(arguments, DecisionKind::kAdjust, amount);
}

int run_transfer(const Arguments& arguments) {
  if (arguments.require("to-payer").empty()) throw UsageError("--to-payer needs a name");
  const Cost amount = amount_option(arguments, "amount");
  if (amount == Cost()) throw UsageError("--amount takes a number above 0");
  return run_entry(arguments, DecisionKind::kTransfer, -amount);
}

int run_extend(const Arguments& arguments) {
  if (arguments.require("to").empty()) throw UsageError("--to needs a date");
  return run_entry(arguments, DecisionKind::kExtend, Cost());
}

Command entry_command(std::string name, std::string summary, std::string_view details,
                      std::vector<Option> options, int (*run)(const Arguments&)) {
  options.insert(options.begin(), db_option());
  options.insert(options.end(), {{"on", "DATE", "the day from which it holds (default: today)"},
                                 {"reason", "TEXT", "why; the payer's history shows it"},
                                 dry_run_option()});
  return {.name = std::move(name),
          .summary = std::move(summary),
          .details = fmt::format(
              "{} What was drawn before that day stays as it is. On a recurring grant, it acts on "
              "that day's period. `jobmeter revoke` takes it back.",
              details),
          .operands = {"GRANT", 1, 1},
          .options = std::move(options),
          .run = run};
}

}  // namespace

std::vector<Command> grant_entry_commands() {
  const Option again = {"again", "",
                        "do it even if the same was done on that day, for the same reason"};
  return {
      entry_command("allocation adjust", "Add units to a grant, or take some back",
                    "It cannot take more than remained on its day.",
                    {{"by", "N", "how many: 5000, or -20000 to take"}, again}, run_adjust),
      entry_command(
          "allocation transfer", "Move units of a grant to another payer",
          "That payer gets a grant from that day on, as hard as the first and with the same end.",
          {{"to-payer", "NAME", "who gets them"}, {"amount", "N", "how many"}, again},
          run_transfer),
      entry_command("allocation extend", "Give a grant a later end",
                    "A grant that had expired can be used again from that day on.",
                    {{"to", "DATE", "the new last day"}}, run_extend)};
}

}  // namespace jobmeter
