#include <fmt/format.h>

#include <ctime>
#include <iostream>
#include <map>
#include <set>

#include "reconciler/billing/item_charge.h"
#include "reconciler/commands/commands.h"
#include "reconciler/commands/period.h"
#include "reconciler/output/billing_cells.h"
#include "reconciler/output/item_tables.h"
#include "reconciler/store/policy.h"
#include "reconciler/store/reservations.h"

namespace jobmeter {
namespace {

int run_reservation_list(const Arguments& arguments) {
  const Format format = arguments.format();
  const Database database = open_database(arguments, Database::Access::kRead);
  const Calendar& calendar = database.calendar();
  const Period period =
      chosen_period(arguments, calendar).value_or(kAllTime).overlap_with({0, std::time(nullptr)});
  const Reservations all(read_reservations(database));
  const ReservedDays days = reserved_days(database, all, period);
  std::map<std::pair<std::int64_t, const Reservation*>, std::int64_t> idle_core_s;
  for (const auto& [date, parts] : days.by_date()) {
    for (const ReservedPart& part : parts)
      idle_core_s[{part.reservation->time.begin, part.reservation}] +=
          part.idle_core_s().value_or(0);
  }
  Listing listing(std::cout, format,
                  {"cluster",
                   "name",
                   "start_time",
                   "end_time",
                   "nodes",
                   "cores",
                   "core_hours",
                   "idle_core_hours",
                   "maintenance",
                   "payers",
                   {"hosts", ""}});
  for (const auto& [which, idle] : idle_core_s) {
    const Reservation& one = *which.second;
    const auto payers = payers_of(one, one.time.begin, policy_of(database).payers);
    listing.add({one.cluster, one.name, time_cell(one.time.begin, calendar),
                 time_cell(one.time.end, calendar), one.node_count, one.core_count,
                 core_hours_cell(ReservedPart{&one, one.time.overlap_with(period)}.core_s()),
                 one.core_count ? core_hours_cell(idle) : Cell(), yes_no_cell(one.is_maintenance),
                 text_cell(fmt::to_string(fmt::join(std::set(payers.begin(), payers.end()), ","))),
                 text_cell(one.hosts)});
  }
  listing.finish();
  return kExitDone;
}

}  // namespace

Command reservation_list_command() {
  std::vector<Option> options = period_options();
  options.insert(options.begin(), db_option());
  options.push_back(format_option());
  return {.name = "reservation list",
          .summary = "List the reservations that have begun, with their payers and idle time",
          .details =
              "One that was changed while it lasted has a row for each stretch. The core "
              "hours are those in the period, up to now.",
          .options = options,
          .run = run_reservation_list};
}

}  // namespace jobmeter
