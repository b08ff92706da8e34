#include <fmt/format.h>

#include <iostream>

#include "parsers/text.h"
#include "reconciler/commands/billing_options.h"
#include "reconciler/commands/commands.h"
#include "reconciler/commands/sheet_options.h"
#include "reconciler/imports/contact_sheet.h"
#include "reconciler/store/notice_rules.h"

namespace jobmeter {
namespace {

int run_contact_import(const Arguments& arguments) {
  Contacts listed;
  with_sheet(arguments, contact_columns(), "user", [&](const Sheet& sheet, const SheetStyle&) {
    listed = contacts_in(sheet);
    if (arguments.has("replace")) refuse_empty_list(arguments, listed.size());
  });
  Database database = open_database(arguments, Database::Access::kWrite);
  const Contacts before = read_contacts(database);
  Contacts after = arguments.has("replace") ? Contacts() : before;
  for (const auto& [user, address] : listed) {
    if (!address.empty()) after[user] = address;
  }
  std::size_t kept = 0;
  std::size_t changed = 0;
  for (const auto& [user, address] : before) {
    if (const auto found = after.find(user); found != after.end())
      ++(found->second == address ? kept : changed);
  }
  if (!arguments.has("dry-run")) database.transaction([&] { replace_contacts(database, after); });
  std::cout << fmt::format("Addresses: {} new, {} changed, {} removed, {} as they were.\n",
                           after.size() - kept - changed, changed, before.size() - kept - changed,
                           kept);
  if (arguments.has("dry-run")) std::cout << kDryRunSentence << '\n';
  return kExitDone;
}

int run_contact_list(const Arguments& arguments) {
  const Format format = arguments.format();
  const Database database = open_database(arguments, Database::Access::kRead);
  Listing listing(std::cout, format, {"user", "email"});
  for (const auto& [user, address] : read_contacts(database)) listing.add({user, address});
  listing.finish();
  return kExitDone;
}

}  // namespace

std::vector<Command> contact_commands() {
  std::vector<Option> options = import_options();
  options.insert(options.end(), {{"replace", "", "drop the addresses that the file does not have"},
                                 allow_empty_option()});
  return {
      {.name = "contact import",
       .summary = "Read users' mail addresses from a CSV file",
       .details = "The file has the columns user and email. A user without an address there gets "
                  "mail at the login and the config's mail-domain.",
       .operands = {"FILE", 1, 1},
       .options = options,
       .run = run_contact_import},
      {.name = "contact list",
       .summary = "List the mail addresses that were imported",
       .options = {db_option(), format_option()},
       .run = run_contact_list}};
}

}  // namespace jobmeter
