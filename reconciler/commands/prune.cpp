#include <fmt/format.h>

#include <iostream>

#include "reconciler/commands/billing_options.h"
#include "reconciler/commands/commands.h"
#include "reconciler/model/wording.h"
#include "reconciler/store/pruned_records.h"

namespace jobmeter {
namespace {

int prune(const Arguments& arguments) {
  const bool dry_run = arguments.has("dry-run");
  const std::string before = arguments.require("before");
  Database database =
      open_database(arguments, dry_run ? Database::Access::kRead : Database::Access::kWrite);
  const auto period = database.calendar().period(before);
  if (!period)
    throw UsageError(fmt::format("--before takes YYYY, YYYY-MM or YYYY-MM-DD, not '{}'", before));
  const std::int64_t count = dry_run ? count_records_to_prune(database, period->begin)
                                     : prune_records(database, period->begin);
  std::cout << fmt::format("{} the details of {} from before {}.\n",
                           dry_run ? "This would drop" : "Dropped", counted(count, "node record"),
                           database.calendar().day(period->begin));
  return kExitDone;
}

}  // namespace

Command prune_command() {
  return {
      "prune",
      "Save room by dropping the details of old node records",
      "The details are timelines, frequencies, CPU ids, each GPU's use and the node's model and\n"
      "chassis. Every figure, application and charge stays. Only a backup brings the details back.",
      {},
      {db_option(),
       {"before", "DATE", "of records that closed before this day, month or year"},
       dry_run_option()},
      prune};
}

}  // namespace jobmeter
