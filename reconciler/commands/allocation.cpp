#include <fmt/format.h>

#include <algorithm>
#include <ctime>
#include <iostream>
#include <iterator>
#include <set>

#include "parsers/text.h"
#include "reconciler/billing/renewal.h"
#include "reconciler/charging/grant_changes.h"
#include "reconciler/commands/billing_options.h"
#include "reconciler/commands/commands.h"
#include "reconciler/commands/sheet_options.h"
#include "reconciler/imports/policy_sheets.h"
#include "reconciler/model/wording.h"
#include "reconciler/output/grant_tables.h"
#include "reconciler/store/grants.h"
#include "reconciler/store/policy.h"

namespace jobmeter {
namespace {

// A grant that repeats one, or corrects one, would otherwise double it unnoticed.
void warn_of_new_grants(const Database& database, const Policy& policy,
                        const std::vector<GrantTerms>& grants) {
  std::set<std::string> units;
  PayerNames payers;
  std::vector<std::string> twins;
  std::vector<std::string> alone;
  for (const GrantTerms& grant : grants) {
    units.insert(grant.unit);
    payers.insert(grant.payer);
    for (const Grant* old : policy.grants_of(grant.payer)) {
      if (old->unit == grant.unit && old->validity == grant.validity)
        twins.push_back(fmt::format("grant {}", old->id));
    }
    if (grant.shared && policy.payers.ever_below(grant.payer).size() == 1)
      alone.push_back(fmt::format("'{}'", grant.payer));
  }
  for (const std::string& unit : units) check_unit_is_charged(policy, unit);
  warn_of_unseen_payers(database, policy, payers);
  if (!twins.empty())
    warn(fmt::format("this adds to {} of the same payer, unit and period", first_few(twins)));
  if (!alone.empty())
    warn(fmt::format("no payer is below {} so far; `jobmeter payer set --parent` puts one there",
                     first_few(alone)));
}

GrantTerms terms_option(const Arguments& arguments) {
  arguments.require("from");
  validity_option(arguments, Calendar("UTC"));
  GrantTerms terms{.payer = valid_utf8(arguments.require("payer")),
                   .unit = arguments.require("unit"),
                   .amount = amount_option(arguments, "amount"),
                   .recurrence = recurrence_option(arguments),
                   .carry = static_cast<int>(std::min<std::int64_t>(
                       arguments.count("carry").value_or(0), kMostCarry + 1)),
                   .shared = arguments.has("shared"),
                   .hard = arguments.has("hard"),
                   .used_before = arguments.has("used") ? amount_option(arguments, "used") : Cost(),
                   .note = valid_utf8(arguments.get("note").value_or(""))};
  if (arguments.get("overdraft") == "unlimited") {
    terms.overdraft.reset();
  } else if (arguments.has("overdraft")) {
    terms.overdraft = amount_option(arguments, "overdraft");
  }
  try {
    check_terms(terms);
  } catch (const std::invalid_argument& error) {
    throw UsageError(fmt::format("--{}", error.what()));
  }
  return terms;
}

int run_allocation_grant(const Arguments& arguments) {
  Grant grant{terms_option(arguments)};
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

// A standing grant that `terms` repeat and that no other row has claimed, or null.
const Grant* claim_grant(const GrantTerms& terms, const Policy& policy,
                         std::set<std::int64_t>& claimed, bool with_any_opening_balance) {
  for (const Grant* old : policy.grants_of(terms.payer)) {
    GrantTerms same = terms;
    if (with_any_opening_balance) same.used_before = old->used_before;
    if (same == *old && claimed.insert(old->id).second) return old;
  }
  return nullptr;
}

// Transfers are not the list's business, and entries must not vanish with a row that was edited.
std::int64_t revoke_unlisted(Database& database, const Policy& policy,
                             const std::set<std::int64_t>& listed) {
  const Signature signature = current_signature();
  std::int64_t count = 0;
  for (const Grant& old : policy.grants) {
    if (old.removed || old.transfer_id || listed.contains(old.id)) continue;
    if (const auto entry = std::ranges::find(old.entries, false, &GrantEntry::revoked);
        entry != old.entries.end()) {
      throw std::runtime_error(
          fmt::format("the file lacks {}, which decision {} has changed. Keep its row as it was, "
                      "or revoke that decision first",
                      describe(old), entry->decision_id));
    }
    revoke_grant(database, old.id, "not in the imported list", signature);
    ++count;
  }
  return count;
}

// Each row stands for one grant that is just like it, so that a file can be imported again.
PolicyChange store_grants(Database& database, const std::vector<GrantTerms>& grants,
                          bool revoke_others) {
  const Policy policy = read_policy(database);
  std::set<std::int64_t> listed;
  std::vector<GrantTerms> added = grants;
  std::erase_if(added, [&](const GrantTerms& terms) {
    return claim_grant(terms, policy, listed, false) != nullptr;
  });
  // A sheet whose `used` is kept up to date must not grant everything again.
  std::vector<std::string> used_otherwise;
  std::erase_if(added, [&](const GrantTerms& terms) {
    const Grant* old = revoke_others ? nullptr : claim_grant(terms, policy, listed, true);
    if (old != nullptr) used_otherwise.push_back(fmt::format("grant {}", old->id));
    return old != nullptr;
  });
  if (!used_otherwise.empty())
    warn(fmt::format("`used` differs for {}; that opening balance stays as it was",
                     first_few(used_otherwise)));
  const std::int64_t revoked = revoke_others ? revoke_unlisted(database, policy, listed) : 0;
  warn_of_new_grants(database, revoked > 0 ? read_policy(database) : policy, added);
  const Signature signature = current_signature();
  for (const GrantTerms& terms : added) add_grant(database, terms, signature);
  return {
      .message =
          fmt::format("{} added, {} revoked, {} as before.", counted(std::ssize(added), "grant"),
                      revoked, grants.size() - added.size()),
      .notes = revoked > 0 ? lifted_limits_since(policy, database) : std::vector<std::string>()};
}

int run_allocation_import(const Arguments& arguments) {
  Database database = open_database(arguments, Database::Access::kWrite);
  std::vector<GrantTerms> grants;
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
    const Policy policy = read_policy(database);
    const Grant& grant = standing_grant(policy, id);
    check_can_revoke(grant, policy);
    revoke_grant(database, id, valid_utf8(arguments.get("reason").value_or("")),
                 current_signature());
    return {.message = fmt::format("Revoked {}.", describe(grant)),
            .notes = lifted_limits_since(policy, database)};
  });
}

// The first month of the site's year that begins in --year, or else of the present one.
std::string year_option(const Arguments& arguments, const Calendar& calendar,
                        const SiteTerms& site) {
  const auto year = arguments.count("year");
  if (!year) return first_month_of_period(calendar.month(std::time(nullptr)), 12, site.year_starts);
  if (*year < 1970 || *year > 2098) throw UsageError("--year takes a year from 1970 to 2098");
  return fmt::format("{}-{:02}", *year, site.year_starts);
}

int run_allocation_renew(const Arguments& arguments) {
  const auto factor = parse_price(arguments.get("factor").value_or("1"));
  if (!factor || factor->billionths == 0)
    throw UsageError("--factor takes a number above 0, such as 1.1");
  Database database = open_database(arguments, Database::Access::kWrite);
  return run_policy_change(database, arguments, [&] {
    const Policy policy = read_policy(database);
    const std::string first_month = year_option(arguments, database.calendar(), policy.site);
    const std::string unit = arguments.has("unit") ? unit_option(arguments, policy.currency) : "";
    std::vector<const Grant*> chosen;
    for (const Grant& grant : policy.grants) {
      if (!grant.removed && arguments.get("payer").value_or(grant.payer) == grant.payer &&
          (unit.empty() || unit == grant.unit))
        chosen.push_back(&grant);
    }
    PolicyChange change;
    std::int64_t made = 0;
    const Signature signature = current_signature();
    for (const auto& [old, terms, why_not] :
         renewals_of(chosen, first_month, *factor, policy, database.calendar())) {
      if (!why_not.empty()) {
        change.notes.push_back(
            fmt::format("Left out grant {} of {}: {}.", old->id, old->payer, why_not));
        continue;
      }
      ++made;
      change.notes.push_back(
          fmt::format("Renewed grant {} as {}.", old->id,
                      describe(Grant{terms, add_grant(database, terms, signature)})));
    }
    change.message = fmt::format("{} renewed, and {} left out, of those that end from {} to {}.{}",
                                 counted(made, "grant"), std::ssize(change.notes) - made,
                                 first_month, months_later(first_month, 11),
                                 change.notes.empty() ? " --year chooses another year." : "");
    return change;
  });
}

int run_allocation_list(const Arguments& arguments) {
  const Format format = arguments.format();
  const Database database = open_database(arguments, Database::Access::kRead);
  const std::int64_t now = time_option(arguments, database.calendar());
  write_grants(
      std::cout, format,
      list_grants(database, policy_of(database), arguments.get("payer"), arguments.has("all"), now),
      arguments.has("all"), database.calendar());
  return kExitDone;
}

std::vector<Option> grant_options() {
  std::vector<Option> options = {db_option(),
                                 {"payer", "NAME", "who gets them"},
                                 {"unit", "NAME", "as a rate charges it, such as SU"},
                                 {"amount", "N", "how many"},
                                 {"from", "DATE", "the first day on which they can be used"},
                                 {"to", "DATE", "the last day (default: they never expire)"}};
  std::ranges::copy(recurrence_options("give the amount afresh"), std::back_inserter(options));
  options.insert(
      options.end(),
      {{"carry", "N", "what a period leaves can be used in so many more (default: 0)"},
       {"shared", "", "the payers below this one draw on it too, after their own grants"},
       {"used", "N", "so much was used before jobmeter kept the books"},
       {"overdraft", "N", "how far jobs may go beyond it: a number or unlimited (default: 0)"},
       {"hard", "", "stop jobs at its end, even if the unit has a price"},
       {"note", "TEXT", "such as the award's reference"},
       new_zone_option(),
       dry_run_option()});
  return options;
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
           "first. What grants cover is not invoiced. A grant in the currency is a prepayment. "
           "Quarters and years count from the start of the site's year.",
       .options = grant_options(),
       .run = run_allocation_grant},
      {.name = "allocation import",
       .summary = "Read grants from a CSV file",
       .details =
           "The file has the columns payer, unit, amount and from, and optionally to, monthly, "
           "quarterly, yearly, carry, shared, used, hard, overdraft and note. A row that is just "
           "like a standing grant adds nothing.",
       .operands = {"FILE", 1, 1},
       .options = import,
       .run = run_allocation_import},
      {.name = "allocation renew",
       .summary = "Make next year's grants from this year's",
       .details =
           "Each grant that ends in the site's year is made again a year later, as it was first "
           "made. Left out are entries, transfers, supplements, which begin during another grant "
           "and end no later, and grants that have a successor already.",
       .options = {db_option(),
                   {"year", "YYYY",
                    "renew the site's year that begins in this one (default: the present)"},
                   {"factor", "F", "multiply the amounts by this (default: 1)"},
                   {"payer", "NAME", "only this payer's"},
                   {"unit", "NAME", "only those in this unit"},
                   dry_run_option()},
       .run = run_allocation_renew},
      {.name = "allocation list",
       .summary = "List the grants, with what was drawn on each",
       .details = "remaining is what can be used today, and lapsed is what expired unused.",
       .options = {db_option(),
                   {"payer", "NAME", "only this payer's"},
                   {"all", "", "revoked ones too"},
                   at_option(),
                   format_option()},
       .run = run_allocation_list},
      {.name = "allocation revoke",
       .summary = "Take back a grant, as if it had never been made",
       .details = "To cut a grant from some day on, use `jobmeter allocation adjust`.",
       .operands = {"ID", 1, 1},
       .options = {db_option(), {"reason", "TEXT", "why"}, dry_run_option()},
       .run = run_allocation_revoke}};
}

}  // namespace jobmeter
