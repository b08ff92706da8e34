#include <iostream>

#include "reconciler/commands/commands.h"
#include "reconciler/output/run_columns.h"
#include "reconciler/store/listed_runs.h"

namespace jobmeter {
namespace {

int list_rejects(const Arguments& arguments) {
  constexpr std::size_t kShownBytes = 60;
  const Format format = arguments.format();
  const Database database = open_database(arguments, Database::Access::kRead);
  const std::vector<Column> columns = {"file",   "line",          {"column", "column"},
                                       "reason", {"cluster", ""}, "text"};
  std::vector<std::string> names = names_of(columns);
  names[2] = "column_number";
  Listing listing(std::cout, format, columns);
  list_odd_lines(database, names, arguments.has("suspect") ? "suspect" : "rejected",
                 [&](const std::vector<StoredValue>& values) {
                   std::vector<Cell> row = cells_of(values);
                   Cell& text = row.back();
                   if (text.value.size() > kShownBytes) {
                     text.shown = text.value.substr(0, kShownBytes) + "...";
                   }
                   listing.add(row);
                 });
  listing.finish();
  return kExitDone;
}

}  // namespace

Command rejects_command() {
  return {"rejects",
          "List the lines that could not be used, and why",
          "A table shows the start of each line. CSV and JSON give its first 64 KiB.",
          {},
          {db_option(),
           {"suspect", "", "list instead the lines that were used, but hold text posing as fields"},
           format_option()},
          list_rejects};
}

}  // namespace jobmeter
