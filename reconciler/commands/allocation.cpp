#include <fmt/format.h>

#include <algorithm>
#include <iostream>
#include <map>
#include <set>

#include "parsers/text.h"
#include "reconciler/commands/billing_options.h"
#include "reconciler/commands/commands.h"
#include "reconciler/commands/sheet_options.h"
#include "reconciler/imports/policy_sheets.h"
#include "reconciler/model/wording.h"
#include "reconciler/store/day_use.h"
#include "reconciler/store/invoices.h"
#include "reconciler/store/policy.h"

namespace jobmeter {
namespace {

// A grant that repeats one, or corrects one, would otherwise double it unnoticed.
void warn_of_new_grants(const Database& database, const Policy& policy,
                        const std::vector<Grant>& grants) {
  std::multimap<std::string_view, const Grant*> standing;
  for (const Grant& old : policy.grants) {
    if (!old.removed) standing.emplace(old.payer, &old);
  }
  std::set<std::string> units;
  std::set<std::string> strangers;
  std::vector<std::string> twins;
  for (const Grant& grant : grants) {
    units.insert(grant.unit);
    if (!has_invoice_to(database, grant.payer)) strangers.insert(fmt::format("'{}'", grant.payer));
    for (auto [entry, end] = standing.equal_range(grant.payer); entry != end; ++entry) {
      const Grant& old = *entry->second;
      if (old.unit == grant.unit && old.validity == grant.validity)
        twins.push_back(fmt::format("grant {}", old.id));
    }
  }
  for (const std::string& unit : units) check_unit_is_charged(policy, unit);
  if (!strangers.empty())
    warn("no run so far is paid by " + first_few(std::vector(strangers.begin(), strangers.end())));
  if (!twins.empty())
    warn(fmt::format("this adds to {} of the same payer, unit and period", first_few(twins)));
}

int run_allocation_grant(const Arguments& arguments) {
  arguments.require("from");
  validity_option(arguments, Calendar("UTC"));
  Grant grant{.payer = valid_utf8(arguments.require("payer")),
              .unit = arguments.require("unit"),
              .amount = amount_option(arguments, "amount"),
              .monthly = arguments.has("monthly"),
              .hard = arguments.has("hard"),
              .note = valid_utf8(arguments.get("note").value_or(""))};
  if (arguments.get("overdraft") == "unlimited") {
    grant.overdraft.reset();
  } else if (arguments.has("overdraft")) {
    grant.overdraft = amount_option(arguments, "overdraft");
  }
  Database database = open_or_make_database(arguments);
  return run_policy_change(database, arguments, [&]() -> PolicyChange {
    const Policy policy = read_policy(database);
    grant.unit = unit_option(arguments, policy.currency);
    grant.validity = validity_option(arguments, database.calendar());
    warn_of_new_grants(database, policy, {grant});
    grant.id = add_grant(database, grant, current_signature());
    return {fmt::format("Made {}.", describe(grant))};
  });
}

// Each row stands for one grant that is just like it, so that a file can be imported again.
PolicyChange store_grants(Database& database, const std::vector<Grant>& grants,
                          bool revoke_others) {
  std::multimap<std::string, Grant> standing;
  for (const auto& entry : read_grants(database)) {
    if (!entry.removed) standing.emplace(entry.value.payer, entry.value);
  }
  std::vector<Grant> added;
  for (Grant grant : grants) {
    const auto [first, last] = standing.equal_range(grant.payer);
    const auto same = std::find_if(first, last, [&](const auto& old) {
      grant.id = old.second.id;
      return grant == old.second;
    });
    if (same == last) {
      added.push_back(grant);
    } else {
      standing.erase(same);
    }
  }
  const Signature signature = current_signature();
  if (!revoke_others) standing.clear();
  for (const auto& [payer, old] : standing)
    revoke_grant(database, old.id, "not in the imported list", signature);
  warn_of_new_grants(database, read_policy(database), added);
  for (const Grant& grant : added) add_grant(database, grant, signature);
  return {fmt::format("{} added, {} revoked, {} as before.", counted(std::ssize(added), "grant"),
                      standing.size(), grants.size() - added.size())};
}

int run_allocation_import(const Arguments& arguments) {
  Database database = open_database(arguments, Database::Access::kWrite);
  std::vector<Grant> grants;
  with_sheet(arguments, grant_columns(), "payer", [&](const Sheet& sheet, const SheetStyle& style) {
    grants = grants_in(sheet, database.calendar(), style,
                       stored_currency(database).value_or(Currency()));
    if (arguments.has("replace")) refuse_empty_list(arguments, grants.size());
  });
  return run_policy_change(database, arguments, [&] {
    return store_grants(database, grants, arguments.has("replace"));
  });
}

int run_allocation_revoke(const Arguments& arguments) {
  const std::int64_t id = id_operand(arguments.operands.front());
  Database database = open_database(arguments, Database::Access::kWrite);
  return run_policy_change(database, arguments, [&]() -> PolicyChange {
    const auto grants = read_grants(database);
    const auto found = std::ranges::find(grants, id, &Signed<Grant>::id);
    if (found == grants.end() || found->removed)
      throw std::runtime_error(fmt::format("no grant {} stands", id));
    revoke_grant(database, id, valid_utf8(arguments.get("reason").value_or("")),
                 current_signature());
    return {fmt::format("Revoked {}.", describe(found->value))};
  });
}

// Its CSV can be imported again.
int run_allocation_list(const Arguments& arguments) {
  const Format format = arguments.format();
  const Database database = open_database(arguments, Database::Access::kRead);
  const bool all = arguments.has("all");
  auto drawn = drawn_on_grants(database);
  Listing listing(std::cout, format,
                  {"id",
                   "payer",
                   "unit",
                   "amount",
                   "from",
                   "to",
                   "monthly",
                   "hard",
                   "overdraft",
                   "used",
                   "remaining",
                   "note",
                   {"set_by", ""},
                   {"set_at", ""},
                   {"revoked_by", all ? "revoked_by" : ""},
                   {"revoked_at", all ? "revoked_at" : ""}});
  for (const auto& [id, grant, set, removed] : read_grants(database)) {
    if ((removed && !all) || arguments.get("payer").value_or(grant.payer) != grant.payer) continue;
    std::vector<Cell> row = {
        id,
        grant.payer,
        grant.unit,
        Cell::number(format_amount(grant.amount)),
        grant.validity.from,
        text_cell(grant.validity.until),
        yes_no_cell(grant.monthly),
        yes_no_cell(grant.hard),
        grant.overdraft ? Cell::number(format_amount(*grant.overdraft)) : Cell("unlimited"),
        removed ? Cell() : Cell::decimal(drawn[id].used, 3),
        removed ? Cell() : Cell::decimal(drawn[id].remaining, 3),
        text_cell(grant.note)};
    add_signature_cells(row, set, database.calendar());
    add_signature_cells(row, removed, database.calendar());
    listing.add(row);
  }
  listing.finish();
  return kExitDone;
}

}  // namespace

std::vector<Command> allocation_commands() {
  std::vector<Option> import = import_options();
  import.insert(import.end(), {midnight_day_option(),
                               {"replace", "", "revoke the grants that the file does not have"},
                               allow_empty_option()});
  return {
      {.name = "allocation grant",
       .summary = "Give a payer units to use",
       .details =
           "A run draws on the grants in force on the day it ends, first on the one that expires "
           "first. What grants cover is not invoiced. A grant in the currency is a prepayment.",
       .options = {db_option(),
                   {"payer", "NAME", "who gets them"},
                   {"unit", "NAME", "as a rate charges it, such as SU"},
                   {"amount", "N", "how many"},
                   {"from", "DATE", "the first day on which they can be used"},
                   {"to", "DATE", "the last day (default: they never expire)"},
                   {"monthly", "", "give the amount afresh in each month"},
                   {"overdraft", "N",
                    "how far jobs may go beyond it: a number or unlimited (default: 0)"},
                   {"hard", "", "stop jobs at its end, even if the unit has a price"},
                   {"note", "TEXT", "such as the award's reference"},
                   new_zone_option(),
                   dry_run_option()},
       .run = run_allocation_grant},
      {.name = "allocation import",
       .summary = "Read grants from a CSV file",
       .details =
           "The file has the columns payer, unit, amount and from, and optionally to, monthly, "
           "hard, overdraft and note. A row that is just like a standing grant adds nothing.",
       .operands = {"FILE", 1, 1},
       .options = import,
       .run = run_allocation_import},
      {.name = "allocation list",
       .summary = "List the grants, with what was drawn on each",
       .options = {db_option(),
                   {"payer", "NAME", "only this payer's"},
                   {"all", "", "revoked ones too"},
                   format_option()},
       .run = run_allocation_list},
      {.name = "allocation revoke",
       .summary = "Take back a grant, as if it had never been made",
       .operands = {"ID", 1, 1},
       .options = {db_option(), {"reason", "TEXT", "why"}, dry_run_option()},
       .run = run_allocation_revoke}};
}

}  // namespace jobmeter
