#include <iostream>

#include "reconciler/commands/billing_options.h"
#include "reconciler/commands/commands.h"
#include "reconciler/output/postgresql.h"
#include "reconciler/store/exported_views.h"
#include "reconciler/store/priced_days.h"

namespace jobmeter {
namespace {

int run_export(const Arguments& arguments) {
  arguments.one_of("format", {"postgresql"});
  arguments.require("format");
  const Database database = open_database(arguments, Database::Access::kRead);
  std::optional<std::string> month;
  if (arguments.has("month")) month = month_option(arguments, database.calendar());
  const auto site = database.setting(kSiteNameSetting);
  if (!site) {
    throw std::runtime_error(
        "the site has no name to keep its rows apart from others'; `jobmeter site set --name NAME` "
        "gives it one");
  }
  if (has_pending_prices(database))
    warn("a reconcile is under way or was interrupted, so its runs may lack their charges");
  const ExportedRows rows = [&](const ExportedView& view, const auto& visit) {
    for_each_exported_row(database, view, month, visit);
  };
  write_postgresql_script(std::cout, rows, *site, month);
  return kExitDone;
}

}  // namespace

Command export_command() {
  return {.name = "export",
          .summary = "Print a script that copies runs, charges and invoices into PostgreSQL",
          .details =
              "Pipe it into psql. It replaces this site's rows in one transaction, so it "
              "can be repeated, and several sites can feed one database. It needs "
              "`jobmeter site set --name`.",
          .options = {db_option(),
                      {"format", "FORMAT", "postgresql"},
                      {"month", "YYYY-MM", "only this month's rows, and all allocations"}},
          .run = run_export};
}

}  // namespace jobmeter
