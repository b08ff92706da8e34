#include <fmt/format.h>

#include <algorithm>
#include <iostream>
#include <set>

#include "parsers/hosts.h"
#include "parsers/text.h"
#include "reconciler/commands/billing_options.h"
#include "reconciler/commands/commands.h"
#include "reconciler/commands/period.h"
#include "reconciler/imports/sheet_dates.h"
#include "reconciler/imports/sheet_hosts.h"
#include "reconciler/loading/cluster_choice.h"
#include "reconciler/model/wording.h"
#include "reconciler/store/node_sizes.h"
#include "reconciler/store/outages.h"

namespace jobmeter {
namespace {

// A whole day, month or year, or else a moment, which has no length.
Period when_option(const Arguments& arguments, std::string_view name, const Calendar& calendar) {
  const std::string text = arguments.require(name);
  std::optional<Period> period = calendar.period(text);
  try {
    const auto moment = period ? std::nullopt : moment_in_cell(text, DateOrder::kUnstated);
    if (moment && moment->clock_s && moment->zone.empty()) {
      const std::int64_t time = calendar.time_at_wall_clock(
          day_number(moment->day) * kDayS + *moment->clock_s, INT64_MIN);
      period = {time, time};
    }
  } catch (const std::invalid_argument&) {
    period.reset();
  }
  if (period && period->begin >= 0 && period->end <= kLatestTime) return *period;
  throw UsageError(fmt::format(
      "--{} takes a day such as 2027-03-04, or a time in {} such as '2027-03-04 08:30', not '{}'",
      name, calendar.zone_name(), text));
}

std::string outage_hosts_option(const Arguments& arguments, const Database& database) try {
  if (!arguments.has("hosts")) return "";
  std::string typed = valid_utf8(arguments.require("hosts"));
  const std::vector<std::string> hosts = hosts_in_cell(typed);
  if (hosts.empty()) throw std::invalid_argument("it names no host");
  std::set<std::string> sized;
  for (const NodeSize& size : read_node_sizes(database)) sized.insert(short_host_name(size.host));
  std::vector<std::string> strangers;
  for (const std::string& host : hosts) {
    if (!sized.contains(short_host_name(host))) strangers.push_back(host);
  }
  if (!strangers.empty()) {
    warn(fmt::format("no size is known for {} so far; `jobmeter node-size import` reads them",
                     first_few(strangers)));
  }
  const bool is_plain = typed.find_first_of(" ;\n") == std::string::npos;
  return is_plain ? typed : fmt::to_string(fmt::join(hosts, ","));
} catch (const std::invalid_argument& error) {
  throw UsageError(fmt::format("--hosts: {}", error.what()));
}

std::string outage_in_words(const Outage& outage, const Calendar& calendar) {
  return printable(
      fmt::format("{}{} from {} until {}", outage.hosts.empty() ? "all nodes" : outage.hosts,
                  outage.cluster.empty() ? "" : " of " + outage.cluster,
                  calendar.date_time(outage.begin_time), calendar.date_time(outage.time().end)));
}

int run_outage_add(const Arguments& arguments) {
  for (const char* name : {"from", "to"}) arguments.require(name);
  Database database = open_database(arguments, Database::Access::kWrite);
  const Calendar& calendar = database.calendar();
  const Period time{when_option(arguments, "from", calendar).begin,
                    when_option(arguments, "to", calendar).end};
  if (time.length_s() == 0) throw UsageError("--to must lie after --from");
  const Outage outage{.cluster = arguments.get("cluster").value_or(""),
                      .hosts = outage_hosts_option(arguments, database),
                      .begin_time = time.begin,
                      .end_time = time.end,
                      .reason = valid_utf8(arguments.get("reason").value_or(""))};
  if (!outage.cluster.empty()) cluster_named(database, outage.cluster);
  for (const StoredOutage& old : read_outages(database, time)) {
    if (old.cluster != outage.cluster || old.hosts != outage.hosts || old.time() != time) continue;
    std::cout << fmt::format("Nothing changed: that is outage {}.\n", old.id);
    return kExitDone;
  }
  std::cout << fmt::format("Outage {}: {}.\n", add_outage(database, outage, current_signature()),
                           outage_in_words(outage, calendar));
  return kExitDone;
}

int run_outage_remove(const Arguments& arguments) {
  const std::int64_t id = id_operand(arguments.operands.front());
  Database database = open_database(arguments, Database::Access::kWrite);
  const std::vector<StoredOutage> outages = read_outages(database, kAllTime);
  const auto found = std::ranges::find(outages, id, &Outage::id);
  if (found == outages.end()) throw std::runtime_error(fmt::format("there is no outage {}", id));
  if (!found->added)
    throw std::runtime_error(
        fmt::format("outage {} is the scheduler's word, and would come back", id));
  remove_outage(database, id);
  std::cout << fmt::format("Removed outage {}: {}.\n", id,
                           outage_in_words(*found, database.calendar()));
  return kExitDone;
}

int run_outage_list(const Arguments& arguments) {
  const Format format = arguments.format();
  const Database database = open_database(arguments, Database::Access::kRead);
  const Calendar& calendar = database.calendar();
  Listing listing(
      std::cout, format,
      {"id", "cluster", "hosts", "start_time", "end_time", "source", "reason", "set_by", "set_at"});
  for (const StoredOutage& one :
       read_outages(database, chosen_period(arguments, calendar).value_or(kAllTime))) {
    std::vector<Cell> row = {one.id,
                             text_cell(one.cluster),
                             one.hosts.empty() ? Cell().shown_as("all") : Cell(one.hosts),
                             time_cell(one.begin_time, calendar),
                             time_cell(one.end_time, calendar),
                             one.added ? "added" : "scheduler",
                             text_cell(one.reason)};
    add_signature_cells(row, one.added, calendar);
    listing.add(row);
  }
  listing.finish();
  return kExitDone;
}

}  // namespace

std::vector<Command> outage_commands() {
  std::vector<Option> list = period_options();
  list.insert(list.begin(), db_option());
  list.push_back(format_option());
  return {{.name = "outage add",
           .summary = "Say when nodes were down, for the report on utilisation",
           .details = "WHEN is a day, or a time such as '2027-03-04 08:30' in the database's zone. "
                      "A day counts whole. Outages may overlap, and change no bill. Under --sacct, "
                      "Slurm tells of its own.",
           .options = {db_option(),
                       {"from", "WHEN", "when it began"},
                       {"to", "WHEN", "when it ended, or its last day"},
                       {"hosts", "LIST", "such as n[001-016],gpu3 (default: all)"},
                       {"cluster", "NAME", "only this cluster's nodes"},
                       {"reason", "TEXT", "what happened"}},
           .run = run_outage_add},
          {.name = "outage list",
           .summary = "List the outages",
           .options = list,
           .run = run_outage_list},
          {.name = "outage remove",
           .summary = "Take back an outage that was added",
           .operands = {"ID", 1, 1},
           .options = {db_option()},
           .run = run_outage_remove}};
}

}  // namespace jobmeter
