#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <ctime>
#include <filesystem>
#include <set>

#include "parsers/text.h"
#include "reconciler/commands/billing_options.h"
#include "reconciler/commands/commands.h"
#include "reconciler/commands/period.h"
#include "reconciler/commands/remote.h"
#include "reconciler/commands/sheet_options.h"
#include "reconciler/commands/usage_files.h"
#include "reconciler/imports/quota_report.h"
#include "reconciler/imports/usage_sheet.h"
#include "reconciler/model/digest.h"
#include "reconciler/model/system_accounts.h"
#include "reconciler/model/wording.h"
#include "reconciler/output/item_tables.h"
#include "reconciler/store/erasures.h"
#include "reconciler/store/pending_items.h"
#include "reconciler/store/policy.h"
#include "reconciler/store/usage_facts.h"

namespace jobmeter {
namespace {

struct UsageFile {
  UsageImport import;
  UsageRows rows;
  std::vector<std::string> notes;
};

UsageDefaults usage_defaults(const Arguments& arguments) {
  UsageDefaults defaults{.date = arguments.get("on")};
  if (const auto item = arguments.get("item")) defaults.item = valid_utf8(*item);
  if (const std::string fault = fault_in_item_name(defaults.item.value_or("any")); !fault.empty())
    throw UsageError(fault);
  if (defaults.date && !is_day_of_use(*defaults.date))
    throw UsageError(fmt::format("--on takes a day such as 2027-03-04, from 1970 to 2099, not '{}'",
                                 *defaults.date));
  return defaults;
}

std::optional<OwnerKind> owners_option(const Arguments& arguments) {
  const auto name = arguments.one_of("owners", {"user", "group", "account"});
  return name ? std::optional(value_named<OwnerKind>(*name)) : std::nullopt;
}

void read_usage_sheet(std::string_view text, const Arguments& arguments, UsageFile& file) {
  if (text.find_first_not_of(" \t\r\n") == text.npos) throw std::runtime_error("it is empty");
  if (text.size() > kLargestSheetMb << 20) {
    throw std::runtime_error(fmt::format(
        "it is no quota report, and a CSV file may have {} MB at most", kLargestSheetMb));
  }
  if (arguments.has("owners") || arguments.has("file-system")) {
    throw std::runtime_error(
        "it is no report of GPFS, Lustre or BeeGFS, and --owners and --file-system are only for "
        "those");
  }
  with_sheet_in(text, arguments, usage_columns(), {"used_bytes", "quantity"},
                [&](const Sheet& sheet, const SheetStyle& style) {
                  SheetUsage found = usage_in(sheet, usage_defaults(arguments), style);
                  std::ranges::for_each(found.warnings, warn);
                  file.rows = std::move(found.rows);
                });
}

// A report has no date of its own. It is taken for the day on which the command began.
UsageFile read_usage_file(const Arguments& arguments, const std::string& today) {
  const UsageDefaults defaults = usage_defaults(arguments);
  const std::string& path = arguments.operands.front();
  const std::string text = text_of_file(arguments, path, kLargestReportMb);
  UsageFile file{{usage_path_of(path), digest_of(text)}};
  const std::optional<QuotaRows> rows = quota_rows(text);
  if (!rows) {
    read_usage_sheet(text, arguments, file);
    return file;
  }
  if (!defaults.item) throw UsageError("a quota report needs --item, such as --item work");
  QuotaReadings found =
      readings_of(*rows, {*defaults.item, defaults.date.value_or(today), owners_option(arguments),
                          arguments.get("file-system")});
  file.import.is_report = true;
  file.rows = std::move(found.rows);
  file.notes = std::move(found.notes);
  return file;
}

// A user's jobs go to their group unless a rule says otherwise, and so does the rest of their use.
void look_up_groups(UsageRows& rows) {
  std::map<std::string, std::string> groups;
  const auto look_up = [&](Owner& owner) {
    if (owner.kind != OwnerKind::kUser) return;
    const auto [entry, is_new] = groups.try_emplace(owner.name);
    if (is_new) entry->second = valid_utf8(primary_group_of(owner.name));
    owner.group = entry->second;
  };
  for (Reading& one : rows.readings) look_up(one.owner);
  for (Amount& one : rows.amounts) look_up(one.owner);
}

void refuse_second_kind(const Database& database, const Reading& any) {
  const auto other = other_reported_kind(database, any.item, any.date, any.owner.kind);
  if (!other) return;
  throw std::runtime_error(fmt::format(
      "{0} has readings by {1} for {2}, and those by {3} would count the same bytes again. Give "
      "--owners {1}, or first run `jobmeter forget --item {0} --on {2}`",
      any.item, name_of(*other), any.date, name_of(any.owner.kind)));
}

// A report that breaks off after a whole line looks complete, and the rest would hold nothing. A
// report on one owner is one of many.
void refuse_report_of_too_few(const Database& database, const std::vector<Reading>& readings) {
  constexpr std::size_t kFewestMissing = 10;
  if (readings.size() == 1) return;
  const Reading& any = readings.front();
  const std::string before = last_read_day(database, any.item, day_before(any.date));
  const std::vector<Reading> same_day = readings_on(database, any.item, any.date);
  std::set<std::string_view> present;
  for (const std::vector<Reading>* some : {&readings, &same_day}) {
    for (const Reading& one : *some) present.insert(one.owner.name);
  }
  std::size_t held = 0;
  std::size_t missing = 0;
  for (const Reading& one : readings_on(database, any.item, before)) {
    if (one.holds_nothing() || one.owner.kind != any.owner.kind) continue;
    ++held;
    missing += present.contains(one.owner.name) ? 0 : 1;
  }
  if (missing < kFewestMissing || 2 * missing <= held) return;
  throw std::runtime_error(
      fmt::format("the report looks cut short, as it lacks {} of the {} owners of {}; if it is "
                  "whole, give --yes",
                  missing, held, before));
}

void check_items_and_days(const Database& database, const UsageRows& rows,
                          const std::string& today) {
  std::set<std::string> items;
  std::string last_date;
  const auto note = [&](const auto& one) {
    items.insert(one.item);
    last_date = std::max(last_date, one.date);
  };
  std::ranges::for_each(rows.readings, note);
  std::ranges::for_each(rows.amounts, note);
  std::vector<std::string> rated;
  for (const auto& rate : read_rates(database)) {
    if (!rate.removed && !rate.value.item.empty()) rated.push_back(rate.value.item);
  }
  std::vector<std::string> unrated;
  for (const std::string& item : items) {
    if (std::ranges::count(rated, item) > 0) continue;
    unrated.push_back(fmt::format("'{}'", item));
    const auto alike =
        std::ranges::find_if(rated, [&](const auto& one) { return boost::iequals(one, item); });
    if (alike != rated.end())
      throw std::runtime_error(
          fmt::format("no rate is for '{}'; write '{}', as its rate does", item, *alike));
  }
  if (!unrated.empty())
    warn(fmt::format("no rate is for {} so far; `jobmeter rate set --item` sets one",
                     first_few(unrated)));
  // The file system's clock may be in another zone.
  if (last_date > day_after(today)) warn(fmt::format("{} is still to come", last_date));
}

std::string counts_in_words(const StoredCounts& counts, const char* noun) {
  return fmt::format("{} added, {}{} as before.", counted(counts.added, noun),
                     counts.replaced > 0 ? fmt::format("{} replaced, ", counts.replaced) : "",
                     counts.as_before);
}

// A day that is imported again must replace what it gave before, and bring no name back.
void erase_owners(const Database& database, UsageRows& rows) {
  const Erasures erasures = read_erasures(database);
  if (erasures.empty()) return;
  const auto erase = [&](const std::string& date, std::string& first, std::string& second) {
    const std::int64_t time = database.calendar().period(date).value_or(Period()).begin;
    for (std::string* name : {&first, &second}) *name = erasures.erased_if_due(*name, time);
  };
  for (Reading& one : rows.readings) erase(one.date, one.owner.name, one.owner.group);
  for (Amount& one : rows.amounts) erase(one.date, one.owner.name, one.owner.group);
  for (UserShare& one : rows.shares) erase(one.date, one.user, one.account);
}

PolicyChange store_usage_file(Database& database, const UsageFile& file) {
  const UsageRows& rows = file.rows;
  const StoredUsage stored = store_usage(database, file.import, rows, current_signature());
  price_items_until(database, std::time(nullptr));
  std::vector<std::string> sentences;
  if (file.import.is_report) {
    const Reading& any = rows.readings.front();
    sentences.push_back(
        fmt::format("{} on {}, by {}:", any.item, any.date, name_of(any.owner.kind)));
  }
  if (!rows.readings.empty()) sentences.push_back(counts_in_words(stored.readings, "reading"));
  if (!rows.amounts.empty()) sentences.push_back(counts_in_words(stored.amounts, "amount"));
  std::vector<std::string> unreliable;
  for (const Reading& one : rows.readings) {
    if (!one.used_bytes) unreliable.push_back(one.owner.name);
  }
  if (!unreliable.empty()) {
    warn(
        fmt::format("the report marks these as unreliable, so their last readings stand in for up "
                    "to {} days: {}",
                    kMostCarriedDays, first_few(unreliable)));
  }
  if (stored.amounts_gone > 0) {
    warn(
        fmt::format("the file no longer has {} of these days and owners, which still count. To "
                    "correct them, run `jobmeter forget --file FILE` and import it again",
                    counted(stored.amounts_gone, "earlier amount")));
  }
  return {.message = fmt::to_string(fmt::join(sentences, " ")), .notes = file.notes};
}

// The file is read before the database is locked, as it may come from a slow pipe.
int run_usage_import(const Arguments& arguments) {
  owners_option(arguments);
  usage_defaults(arguments);
  const std::string today =
      open_database(arguments, Database::Access::kRead).calendar().day(std::time(nullptr));
  UsageFile file;
  importing_operand(arguments, [&] { file = read_usage_file(arguments, today); });
  look_up_groups(file.rows);
  Database database = open_database(arguments, Database::Access::kWrite);
  erase_owners(database, file.rows);
  importing_operand(arguments, [&] {
    if (file.import.is_report) refuse_second_kind(database, file.rows.readings.front());
    if (file.import.is_report && !arguments.has("yes"))
      refuse_report_of_too_few(database, file.rows.readings);
    check_items_and_days(database, file.rows, today);
  });
  return run_policy_change(
      database, arguments, [&] { return store_usage_file(database, file); },
      Reach::kThoseOfItsRuns);
}

int run_usage_list(const Arguments& arguments) {
  const Format format = arguments.format();
  const Database database = open_database(arguments, Database::Access::kRead);
  const UseChoice choice{arguments.get("item"), arguments.get("payer"),
                         chosen_period(arguments, database.calendar()), arguments.has("users")};
  Listing listing(*arguments.out, format, listed_use_columns());
  if (!choice.with_shares) listing.leave_out_of_table({"part_of"});
  for_each_listed_use(database, choice,
                      [&](const ListedUse& use) { listing.add(listed_use_cells(use)); });
  listing.finish();
  if (listing.row_count() == 0) warn("no reading or amount matches");
  return kExitDone;
}

}  // namespace

std::vector<Command> usage_commands() {
  std::vector<Option> import = import_options();
  import.insert(
      import.begin() + 1,
      {{"item", "NAME", "what is used, such as work; a CSV file may have a column for it"},
       {"on", "DATE", "the day that it is for (default for a report: today)"},
       {"owners", "KIND", "user, group or account: whose rows of a report to bill"},
       {"file-system", "NAME", "only this file system or pool of the report"},
       { "yes",
         "",
         "take a report that lacks most of the last one's owners" }});
  std::vector<Option> list = period_options();
  list.insert(list.begin(),
              {db_option(),
               {"item", "NAME", "only this item"},
               {"payer", "NAME", "only what this payer pays for"},
               {"users", "", "also each user's part of a fileset, which is not billed"}});
  list.push_back(format_option());
  return {
      {.name = "usage import",
       .summary = "Read a day's storage from a quota report, or any other use from a CSV file",
       .details =
           "FILE is the output of `mmrepquota -Y`, `lfs quota`, `beegfs-ctl --getquota --csv` or "
           "`beegfs quota list-usage --raw`, or - for standard input. A report with users, groups "
           "and filesets has the same bytes three times, so only one kind is billed: groups, "
           "unless "
           "--owners says otherwise. A fileset or project counts as an account.\n\n"
           "A CSV file has the columns date and item, one of payer, account, group and user, and "
           "either used_bytes (with quota_bytes and files, if known) or quantity. A size may be "
           "typed as 1.5T.\n\n"
           "A later reading of the same item, day and owner replaces the earlier. Importing a file "
           "twice changes nothing, and `jobmeter forget` takes it back.",
       .operands = {"FILE", 1, 1},
       .options = import,
       .run = run_usage_import},
      served({.name = "usage list",
              .summary = "List readings and amounts, with their payers",
              .details = "Without a period, it lists each item's latest readings, and all amounts.",
              .options = list,
              .run = run_usage_list})};
}

}  // namespace jobmeter
