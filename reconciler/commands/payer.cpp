#include <fmt/format.h>

#include <algorithm>
#include <iostream>
#include <map>

#include "parsers/text.h"
#include "reconciler/billing/imports.h"
#include "reconciler/commands/billing_options.h"
#include "reconciler/commands/commands.h"
#include "reconciler/model/names.h"
#include "reconciler/model/wording.h"
#include "reconciler/store/billable_runs.h"
#include "reconciler/store/policy_store.h"

namespace jobmeter {
namespace {

void widen_to(PolicyChange& change, const PayerRule& rule) {
  change.since = std::min(change.since.value_or(kAllTime.end), rule.validity.period.begin);
}

// A mistyped name would otherwise do nothing, and nobody would be told.
void warn_of_unseen_names(const Database& database, const std::vector<PayerRule>& rules) {
  constexpr std::size_t kMostNamed = 10;
  const RunNames seen = names_in_runs(database);
  std::vector<std::string> unseen;
  for (const PayerRule& rule : rules) {
    const bool is_user = rule.kind == RuleKind::kUser || rule.kind == RuleKind::kMember;
    const auto& names =
        rule.kind == RuleKind::kAccount ? seen.accounts : (is_user ? seen.users : seen.groups);
    if (!names.contains(rule.name))
      unseen.push_back(fmt::format("{} '{}'", name_of(rule.kind), rule.name));
  }
  if (unseen.size() > kMostNamed) {
    const std::string rest = fmt::format("and {} more", unseen.size() - kMostNamed);
    unseen.resize(kMostNamed);
    unseen.push_back(rest);
  }
  if (!unseen.empty()) warn(fmt::format("no run so far has: {}", fmt::join(unseen, ", ")));
}

// Each rule takes the place of any other of its subject.
PolicyChange store_rules(Database& database, const std::vector<PayerRule>& rules,
                         bool remove_others) {
  warn_of_unseen_names(database, rules);
  std::map<std::string, Signed<PayerRule>> standing;
  for (const auto& entry : read_payer_rules(database)) {
    if (!entry.removed) standing[entry.value.subject()] = entry;
  }
  const Signature signature = current_signature();
  PolicyChange change;
  std::int64_t added = 0;
  std::int64_t changed = 0;
  for (const PayerRule& rule : rules) {
    const auto old = standing.extract(rule.subject());
    if (old && old.mapped().value == rule) continue;
    const std::int64_t id = add_payer_rule(database, rule, signature);
    if (old) remove_payer_rule(database, old.mapped().id, signature, id);
    ++(old ? changed : added);
    widen_to(change, rule);
  }
  if (!remove_others) standing.clear();
  for (const auto& [subject, entry] : standing) {
    remove_payer_rule(database, entry.id, signature, 0);  // What it replaced is not wanted either.
    widen_to(change, entry.value);
  }
  change.message =
      fmt::format("{} added, {} changed, {} removed, {} as before.", counted(added, "rule"),
                  changed, standing.size(), std::ssize(rules) - added - changed);
  return change;
}

int run_payer_set(const Arguments& arguments) {
  const std::string payer = valid_utf8(arguments.require("payer"));
  Database database = open_database(arguments, Database::Access::kWrite);
  const Validity validity = validity_option(arguments, database.calendar());
  std::vector<PayerRule> rules;
  for (const char* kind : kRuleKindNames) {
    std::string option = kind;
    std::ranges::replace(option, '_', '-');
    for (const std::string& name : arguments.all(option)) {
      if (name.empty()) throw UsageError(fmt::format("--{} needs a name", option));
      const PayerRule rule{value_named<RuleKind>(kind), valid_utf8(name), payer, validity};
      if (std::ranges::count(rules, rule) == 0) rules.push_back(rule);
    }
  }
  if (rules.empty())
    throw UsageError("give --user, --group, --account, --member or --member-group");
  return change_policy(database, arguments, [&] { return store_rules(database, rules, false); });
}

int run_payer_import(const Arguments& arguments) {
  Database database = open_database(arguments, Database::Access::kWrite);
  std::vector<PayerRule> rules;
  with_sheet(arguments, payer_rule_columns(), "payer", [&](const Sheet& sheet, DateOrder order) {
    rules = payer_rules_in(sheet, database.calendar(), order);
  });
  return change_policy(database, arguments,
                       [&] { return store_rules(database, rules, arguments.has("replace")); });
}

int run_payer_remove(const Arguments& arguments) {
  const std::int64_t id = id_operand(arguments.operands.front());
  Database database = open_database(arguments, Database::Access::kWrite);
  return change_policy(database, arguments, [&]() -> PolicyChange {
    const auto rules = read_payer_rules(database);
    const auto found = std::ranges::find(rules, id, &Signed<PayerRule>::id);
    if (found == rules.end() || found->removed) {
      throw std::runtime_error(fmt::format("there is no rule {}", id));
    }
    const auto restored = remove_payer_rule(database, id, current_signature());
    return {
        fmt::format(
            "Removed the rule for {}.{}", found->value.subject(),
            restored ? fmt::format(" Rule {}, which it replaced, holds again.", *restored) : ""),
        found->value.validity.period.begin};
  });
}

// Its CSV can be imported again.
int run_payer_list(const Arguments& arguments) {
  const Format format = arguments.format();
  const Database database = open_database(arguments, Database::Access::kRead);
  std::vector<Column> columns = {"id", "payer"};
  columns.insert(columns.end(), kRuleKindNames.begin(), kRuleKindNames.end());
  columns.insert(columns.end(), {"from", "to", "set_by", "set_at"});
  Listing listing(std::cout, format, columns);
  for (const auto& [id, rule, set, removed] : read_payer_rules(database)) {
    if (removed || arguments.get("payer").value_or(rule.payer) != rule.payer) continue;
    std::vector<Cell> row = {id, rule.payer};
    for (const std::string_view kind : kRuleKindNames) {
      row.push_back(kind == name_of(rule.kind) ? Cell(rule.name) : Cell());
    }
    row.insert(row.end(), {text_cell(rule.validity.from), text_cell(rule.validity.until)});
    add_signature_cells(row, set, database.calendar());
    listing.add(row);
  }
  listing.finish();
  return kExitDone;
}

}  // namespace

std::vector<Command> payer_commands() {
  std::vector<Option> import = import_options();
  import.push_back({"replace", "", "remove the rules that the file does not have"});
  return {
      {.name = "payer set",
       .summary = "Map users, groups or accounts to a payer, or list its members",
       .details =
           "A run is paid by the account or project that it names, else by its user's payer, "
           "else by its group's, else by its group. Once a payer has members, the runs of "
           "others that name it are treated as if they named none, and flagged.",
       .options = {db_option(),
                   {"payer", "NAME", "who pays"},
                   {"user", "NAME", "for this user's runs that name no account", true},
                   {"group", "NAME", "for this group's runs that name no account", true},
                   {"account", "NAME", "for runs that name this account or project", true},
                   {"member", "USER", "a user who may name the payer", true},
                   {"member-group", "GROUP", "a group whose runs may name the payer", true},
                   {"from", "DATE", "for runs that start on this day or later"},
                   {"to", "DATE", "for runs that start on this day or earlier"},
                   dry_run_option()},
       .run = run_payer_set},
      {.name = "payer import",
       .summary = "Read payer rules from a CSV file",
       .details = "The file has the column payer, any of user, group, account, member and "
                  "member_group, and optionally from and to. Each name in a row makes one rule.",
       .operands = {"FILE", 1, 1},
       .options = import,
       .run = run_payer_import},
      {.name = "payer list",
       .summary = "List the payer rules",
       .options = {db_option(), {"payer", "NAME", "only this payer's"}, format_option()},
       .run = run_payer_list},
      {.name = "payer remove",
       .summary = "Take back a payer rule, as if it had never been set",
       .operands = {"ID", 1, 1},
       .options = {db_option(), dry_run_option()},
       .run = run_payer_remove}};
}

}  // namespace jobmeter
