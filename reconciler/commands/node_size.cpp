#include <fmt/format.h>

#include <iostream>

#include "reconciler/billing/imports.h"
#include "reconciler/commands/billing_options.h"
#include "reconciler/commands/commands.h"
#include "reconciler/model/wording.h"
#include "reconciler/store/charge_store.h"
#include "reconciler/store/node_size_store.h"

namespace jobmeter {
namespace {

int run_node_size_import(const Arguments& arguments) {
  Database database = open_database(arguments, Database::Access::kWrite);
  std::vector<NodeSize> sizes;
  with_sheet(arguments, node_size_columns(), "cores", [&](const Sheet& sheet, DateOrder order) {
    sizes = node_sizes_in(sheet, database.calendar(), order);
  });
  return change_policy(database, arguments, [&]() -> PolicyChange {
    replace_imported_node_sizes(database, sizes);
    mark_price_days_with_whole_nodes(database);
    return {fmt::format("The list now has {}.", counted(std::ssize(sizes), "node size"))};
  });
}

int run_node_size_list(const Arguments& arguments) {
  const Format format = arguments.format();
  const Database database = open_database(arguments, Database::Access::kRead);
  Listing listing(std::cout, format, {"host", "cores", "cluster", "from", "source"});
  for (const NodeSize& size : read_node_sizes(database)) {
    listing.add({size.host, size.cores, text_cell(size.cluster),
                 size.since == kAllTime.begin ? Cell() : Cell(database.calendar().day(size.since)),
                 size.imported ? "imported" : "recorded"});
  }
  listing.finish();
  return kExitDone;
}

}  // namespace

std::vector<Command> node_size_commands() {
  return {{.name = "node-size import",
           .summary = "Read from a CSV file how many cores each node has",
           .details = "Runs that pay for whole nodes need their sizes. The file has the columns "
                      "host (a name, or a range such as n[001-128]) and cores, and optionally "
                      "cluster and from. It replaces the list "
                      "imported before, and beats what node records say.",
           .operands = {"FILE", 1, 1},
           .options = import_options(),
           .run = run_node_size_import},
          {.name = "node-size list",
           .summary = "List the node sizes that billing uses",
           .options = {db_option(), format_option()},
           .run = run_node_size_list}};
}

}  // namespace jobmeter
