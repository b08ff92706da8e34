#include <fmt/format.h>

#include <algorithm>
#include <iostream>

#include "reconciler/commands/billing_options.h"
#include "reconciler/commands/commands.h"
#include "reconciler/commands/sheet_options.h"
#include "reconciler/imports/policy_sheets.h"
#include "reconciler/imports/sheet_hosts.h"
#include "reconciler/model/wording.h"
#include "reconciler/store/node_sizes.h"
#include "reconciler/store/policy.h"
#include "reconciler/store/priced_days.h"

namespace jobmeter {
namespace {

// They are not refused, as some sites name their nodes so, by rack and slot.
void warn_of_likely_ranges(const std::vector<NodeSize>& sizes) {
  std::vector<std::string> names;
  for (const NodeSize& size : sizes) {
    if (may_be_host_range(size.host)) names.push_back(size.host);
  }
  if (names.empty()) return;
  warn(fmt::format("each of these is taken for one host: {}; write a range as n[001-004]",
                   first_few(names)));
}

int run_node_size_import(const Arguments& arguments) {
  Database database = open_database(arguments, Database::Access::kWrite);
  std::vector<NodeSize> sizes;
  with_sheet(arguments, node_size_columns(), "host",
             [&](const Sheet& sheet, const SheetStyle& style) {
               sizes = node_sizes_in(sheet, database.calendar(), style);
               refuse_empty_list(arguments, sizes.size());
             });
  warn_of_likely_ranges(sizes);
  return run_policy_change(database, arguments, [&]() -> PolicyChange {
    replace_imported_node_sizes(database, sizes);
    mark_days_with_whole_nodes(database);
    const bool by_class = std::ranges::any_of(read_policy(database).rates, &Rate::uses_node_class);
    return {fmt::format("The list now has {}.", counted(std::ssize(sizes), "node size")),
            by_class ? std::optional(kAllTime.begin) : std::nullopt};
  });
}

int run_node_size_list(const Arguments& arguments) {
  const Format format = arguments.format();
  const Database database = open_database(arguments, Database::Access::kRead);
  Listing listing(std::cout, format, {"host", "cores", "cluster", "from", "source", "class", "to"});
  for (const NodeSize& size : read_node_sizes(database)) {
    listing.add(
        {size.host, size.cores > 0 ? Cell(size.cores) : Cell(), text_cell(size.cluster),
         size.since == kAllTime.begin ? Cell() : Cell(database.calendar().day(size.since)),
         name_of(size.source), text_cell(size.node_class),
         size.until == kAllTime.end ? Cell() : Cell(database.calendar().day(size.until - 1))});
  }
  listing.finish();
  return kExitDone;
}

}  // namespace

std::vector<Command> node_size_commands() {
  std::vector<Option> import = import_options();
  import.insert(import.end(), {midnight_day_option(), allow_empty_option()});
  return {
      {.name = "node-size import",
       .summary = "Read from a CSV file each node's cores and class",
       .details = "Runs that pay for whole nodes need their sizes, and a formula may ask for "
                  "node_class. The file has the columns host (a name, or a range such as "
                  "n[001-128]), cores or class or both, and optionally cluster, from and to: a "
                  "node's first and last day. It "
                  "replaces the list imported before, and beats what the log and node records say.",
       .operands = {"FILE", 1, 1},
       .options = import,
       .run = run_node_size_import},
      {.name = "node-size list",
       .summary = "List the node sizes that billing and utilisation use",
       .options = {db_option(), format_option()},
       .run = run_node_size_list}};
}

}  // namespace jobmeter
