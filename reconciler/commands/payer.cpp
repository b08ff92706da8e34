#include <fmt/format.h>

#include <algorithm>
#include <iostream>
#include <set>

#include "parsers/text.h"
#include "reconciler/billing/payer_details.h"
#include "reconciler/billing/rule_dating.h"
#include "reconciler/charging/rule_changes.h"
#include "reconciler/commands/billing_options.h"
#include "reconciler/commands/commands.h"
#include "reconciler/commands/sheet_options.h"
#include "reconciler/imports/policy_sheets.h"
#include "reconciler/model/names.h"
#include "reconciler/store/billable_runs.h"
#include "reconciler/store/policy.h"
#include "reconciler/store/run_names.h"

namespace jobmeter {
namespace {

// A mistyped name would otherwise do nothing, and nobody would be told.
void warn_of_unseen_names(const Database& database, const std::vector<PayerRule>& rules) {
  constexpr std::size_t kMostNamed = 10;
  if (std::ranges::none_of(rules,
                           [](const PayerRule& rule) { return rule.kind < RuleKind::kManager; }))
    return;
  const RunNames seen = names_in_runs(database);
  std::vector<std::string> unseen;
  for (const PayerRule& rule : rules) {
    if (rule.kind >= RuleKind::kManager) continue;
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

PolicyChange store_typed_rules(Database& database, const DatedRules& rules) {
  warn_of_unseen_names(database, rules.listed);
  return store_rules(database, rules, current_signature());
}

// The values of the option for that kind of rule. A detail has one, however often it is given.
std::vector<std::string> names_option(const Arguments& arguments, const PayerRule& rule) {
  std::string option = name_of(rule.kind);
  std::ranges::replace(option, '_', '-');
  std::vector<std::string> names = arguments.all(option);
  try {
    if (rule.kind == RuleKind::kLabel) return label_values(names);
    if (rule.is_detail() && !names.empty()) return {detail_value(rule.kind, names)};
  } catch (const std::invalid_argument& error) {
    throw UsageError(error.what());
  }
  if (std::ranges::count(names, "") > 0) throw UsageError(fmt::format("--{} needs a name", option));
  return names;
}

int run_payer_set(const Arguments& arguments) {
  const std::string payer = valid_utf8(arguments.require("payer"));
  Database database = open_database(arguments, Database::Access::kWrite);
  const Validity validity = validity_option(arguments, database.calendar());
  std::vector<PayerRule> rules;
  for (const char* kind : kRuleKindNames) {
    PayerRule rule{value_named<RuleKind>(kind), "", payer, validity};
    for (const std::string& name : names_option(arguments, rule)) {
      rule.name = valid_utf8(name);
      if (std::ranges::count(rules, rule) == 0) rules.push_back(rule);
    }
  }
  if (rules.empty())
    throw UsageError("give a user, group, account or member, or a detail such as --class");
  return run_policy_change(database, arguments,
                           [&] { return store_typed_rules(database, {rules}); });
}

// A file says nothing of the details that it has no column for.
std::set<RuleKind> kinds_replaced_by(const Sheet& sheet) {
  std::set<RuleKind> kinds;
  for (const char* name : kRuleKindNames) {
    const auto kind = value_named<RuleKind>(name);
    if (kind < RuleKind::kManager || sheet.columns.contains(name)) kinds.insert(kind);
  }
  return kinds;
}

int run_payer_import(const Arguments& arguments) {
  Database database = open_database(arguments, Database::Access::kWrite);
  const std::string date = day_option(arguments, database.calendar(), "on");
  std::vector<PayerRule> rules;
  std::set<RuleKind> replaced;
  with_sheet(arguments, payer_rule_columns(), "payer",
             [&](const Sheet& sheet, const SheetStyle& style) {
               rules = payer_rules_in(sheet, database.calendar(), style);
               if (!arguments.has("replace")) return;
               refuse_empty_list(arguments, rules.size());
               replaced = kinds_replaced_by(sheet);
             });
  return run_policy_change(database, arguments, [&] {
    if (!arguments.has("replace") && !arguments.has("on"))
      return store_typed_rules(database, {rules});
    return store_typed_rules(
        database, date_rules(standing_rules(database), rules, replaced, date, database.calendar()));
  });
}

int run_payer_remove(const Arguments& arguments) {
  const std::int64_t id = id_operand(arguments.operands.front());
  Database database = open_database(arguments, Database::Access::kWrite);
  return run_policy_change(database, arguments, [&]() -> PolicyChange {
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
  auto rules = read_payer_rules(database);
  std::erase_if(rules, [&](const Signed<PayerRule>& entry) {
    return entry.removed || arguments.get("payer").value_or(entry.value.payer) != entry.value.payer;
  });
  // The details come last, since the other columns had their places first.
  const auto mappings =
      std::span(kRuleKindNames).first(static_cast<std::size_t>(RuleKind::kManager));
  const auto details = std::span(kRuleKindNames).subspan(mappings.size());
  std::vector<Column> columns = {"id", "payer"};
  columns.insert(columns.end(), mappings.begin(), mappings.end());
  columns.insert(columns.end(), {"from", "to", "set_by", "set_at"});
  for (const char* kind : details) {
    const bool used = std::ranges::any_of(
        rules, [&](const auto& entry) { return entry.value.kind == value_named<RuleKind>(kind); });
    columns.emplace_back(kind, used ? kind : "");
  }
  const bool any_synced =
      std::ranges::any_of(rules, [](const auto& entry) { return entry.value.synced; });
  columns.emplace_back("synced", any_synced ? "synced" : "");
  Listing listing(std::cout, format, columns);
  for (const auto& [id, rule, set, removed] : rules) {
    std::vector<Cell> row = {id, rule.payer};
    for (const std::string_view kind : mappings)
      row.push_back(kind == name_of(rule.kind) ? Cell(rule.name) : Cell());
    row.insert(row.end(), {text_cell(rule.validity.from), text_cell(rule.validity.until)});
    add_signature_cells(row, set, database.calendar());
    const std::string value = rule.name.empty() ? kClearedDetail : rule.name;
    for (const std::string_view kind : details)
      row.push_back(kind == name_of(rule.kind) ? Cell(value) : Cell());
    row.push_back(yes_no_cell(rule.synced));
    listing.add(row);
  }
  listing.finish();
  return kExitDone;
}

}  // namespace

std::vector<Command> payer_commands() {
  std::vector<Option> import = import_options();
  import.insert(import.end(),
                {midnight_day_option(),
                 {"replace", "", "end the rules that the file does not have"},
                 {"on", "DATE", "the day from which changes hold (default with --replace: today)"},
                 allow_empty_option()});
  return {
      {.name = "payer set",
       .summary = "Map users, groups or accounts to a payer, or set its members and details",
       .details =
           "A run is paid by the account or project that it names, else by its user's payer, "
           "else by its group's, else by its group. Once a payer has members, the runs of "
           "others that name it are treated as if they named none, and flagged.\n\nAn empty "
           "detail, or value of a label, clears it.",
       .options =
           {db_option(),
            {"payer", "NAME", "who pays"},
            {"user", "NAME", "for this user's runs that name no account", true},
            {"group", "NAME", "for this group's runs that name no account", true},
            {"account", "NAME", "for runs that name this account or project", true},
            {"member", "USER", "a user who may name the payer", true},
            {"member-group", "GROUP", "a group whose runs may name the payer", true},
            {"manager", "USER", "a user who is responsible for the payer", true},
            {"class", "NAME", "such as industry, for prices and for payer_class in formulas"},
            {"parent", "PAYER", "the payer above it, whose statement includes it"},
            {"cost-centre", "NAME=PERCENT", "who bears which share of its invoices", true},
            {"address", "LINE", "for its invoices; once for each line", true},
            {"tax", "PERCENT", "on its invoices, instead of the site's"},
            {"order-number", "TEXT", "its purchase order, which its invoices cite"},
            {"billing-email", "ADDRESS", "gets its invoices, beside its managers", true},
            {"label", "NAME=VALUE", "such as field=physics, for `report --by label:field`", true},
            {"from", "DATE", "for runs that start on this day or later (default: from the start)"},
            {"to", "DATE", "for runs that start on this day or earlier"},
            dry_run_option()},
       .run = run_payer_set},
      {.name = "payer import",
       .summary = "Read payer rules from a CSV file",
       .details =
           "The file has the column payer, any of user, group, account, member, "
           "member_group, manager, class, parent, cost_centre, address, tax, label, order_number "
           "and billing_email, and "
           "optionally from and to. Each name in a row makes one rule.\n\nWith --replace or --on, "
           "earlier runs keep their payers: a rule for a name that has had one begins on that day, "
           "unless its row has dates. Details that the file has no column for are left alone.",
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
