#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <ctime>

#include "common/messages.h"
#include "parsers/text.h"
#include "parsers/values.h"
#include "reconciler/answers/caveats.h"
#include "reconciler/answers/running_jobs.h"
#include "reconciler/billing/dates.h"
#include "reconciler/commands/commands.h"
#include "reconciler/commands/period.h"
#include "reconciler/commands/remote.h"
#include "reconciler/model/wording.h"
#include "reconciler/output/run_columns.h"
#include "reconciler/store/listed_runs.h"

namespace jobmeter {
namespace {

struct Choice {
  const char* option;
  const char* column;
  std::vector<std::string_view> values;  // Empty if any is possible.
};

std::vector<Choice> run_choices() {
  return {{"user", "user"},
          {"group", "group_name"},
          {"account", "account"},
          {"queue", "queue"},
          {"qos", "qos"},
          {"cluster", "cluster"},
          {"payer", "payer"},
          {"application", "application"},
          {"outcome", "outcome", outcome_choices()},
          {"diagnosis", "diagnosis", {kDiagnosisNames.begin(), kDiagnosisNames.end()}},
          {"source", "cput_source", {kEvidenceNames.begin() + 1, kEvidenceNames.end()}}};
}

RunFilter chosen_filter(const Arguments& arguments, const Calendar& calendar) {
  RunFilter filter{.under = arguments.get("under"),
                   .flags = arguments.all("flag"),
                   .last = arguments.count("last")};
  arguments.one_of("flag", {kRunFlagNames.begin(), kRunFlagNames.end()});
  for (const Choice& choice : run_choices()) {
    if (!choice.values.empty()) arguments.one_of(choice.option, choice.values);
    if (arguments.has(choice.option)) {
      const std::vector<std::string> given = arguments.all(choice.option);
      filter.choices.emplace_back(choice.column, choice.option == std::string_view("outcome")
                                                     ? outcomes_meant_by(given)
                                                     : given);
    }
  }
  filter.ended = chosen_period(arguments, calendar);
  return filter;
}

std::vector<Column> running_columns(const std::vector<std::string>& all) {
  std::vector<Column> columns = {{"job_id", "job"},
                                 {"user", "user"},
                                 {"account", "account"},
                                 {"queue", "queue"},
                                 {"start_time", "started"},
                                 {"node_count", "nodes"},
                                 {"core_count", "cores"},
                                 {"requested_walltime_s", "asked for"},
                                 {"measured_cput_s", "CPU so far"},
                                 {"cpu_idle_s", "CPU idle"},
                                 {"gpu_idle_s", "GPU idle"}};
  for (const std::string& name : all) {
    if (std::ranges::count(columns, name, &Column::name) == 0)
      columns.emplace_back(name, name == "suspended"    ? name
                                 : name == "walltime_s" ? "ran for"
                                                        : "");
  }
  return columns;
}

std::vector<Column> chosen_columns(const Arguments& arguments, const Database& database) {
  const bool running = arguments.has("running");
  std::vector<std::string> all = listable_columns(database, running);
  all.emplace_back("started");
  if (!running) all.emplace_back("ended");
  std::vector<Column> columns;
  if (!arguments.has("columns")) {
    columns = running ? running_columns(all) : listed_run_columns();
    if (!running) {
      for (const std::string& name : charge_columns(database)) columns.emplace_back(name, "");
      columns.insert(columns.end(), {{"started", ""}, {"ended", ""}});
    }
    if (database.clusters().size() > 1)
      std::ranges::find(columns, "cluster", &Column::name)->heading = "cluster";
    if (arguments.format() == Format::kTable)
      std::erase_if(columns, [](const Column& column) { return column.heading.empty(); });
    return columns;
  }
  const std::string names = arguments.require("columns");
  for (const std::string_view name : split(names, ", ", EmptyParts::kDrop)) {
    if (std::ranges::count(all, name) == 0)
      throw UsageError(
          fmt::format("there is no column '{}'; they are {}", name, fmt::join(all, ", ")));
    if (std::ranges::count(columns, name, &Column::name) == 0)
      columns.emplace_back(std::string(name));
  }
  if (columns.empty()) throw UsageError("--columns takes names with commas between them");
  return columns;
}

void choose_running(const Arguments& arguments, const Database& database, RunFilter& filter) {
  for (const char* option :
       {"application", "outcome", "diagnosis", "source", "flag", "from", "to", "month"}) {
    if (arguments.has(option))
      throw UsageError(
          fmt::format("--{} is for runs that have ended, and does not go with --running", option));
  }
  choose_running_jobs(database, std::time(nullptr), filter);
}

// The column of the view that a listed column is made from.
std::string source_of(const std::string& column) {
  return column == "started" ? "start_time" : column == "ended" ? "end_time" : column;
}

void show_for_people(const std::string& column, const Calendar& calendar, Cell& cell) {
  const auto number = cell.kind == Cell::Kind::kNumber ? parse_decimal(cell.value) : std::nullopt;
  if (!number) return;
  const std::int64_t whole = std::llround(*number);
  if (column == "suspended") cell.shown = whole == 0 ? "no" : "yes";
  if (column.ends_with("_s")) cell.shown = format_duration(whole);
  if (column.ends_with("_bytes")) cell.shown = format_bytes(whole);
  if (column.ends_with("_time")) cell = calendar.date_time(whole);
}

int list_jobs(const Arguments& arguments) {
  const Format format = arguments.format();
  const Database database = open_database(arguments, Database::Access::kRead);
  RunFilter filter = chosen_filter(arguments, database.calendar());
  if (arguments.has("running")) choose_running(arguments, database, filter);
  const std::vector<Column> columns = chosen_columns(arguments, database);
  Listing listing(*arguments.out, format, columns);
  std::vector<std::string> sources = names_of(columns);
  std::ranges::transform(sources, sources.begin(), source_of);
  list_runs(database, sources, filter, [&](const std::vector<StoredValue>& values) {
    std::vector<Cell> row = cells_of(values);
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (format == Format::kTable || sources[i] != columns[i].name)
        show_for_people(sources[i], database.calendar(), row[i]);
    }
    listing.add(row);
  });
  listing.finish();
  std::ranges::for_each(
      caveats_on_runs(database, filter.ended.value_or(kAllTime), "this list may be partial"), warn);
  if (const std::string note = explain_freshness(database);
      arguments.has("running") && format == Format::kTable && !note.empty())
    *arguments.out << '\n' << note << '\n';
  return kExitDone;
}

}  // namespace

Command jobs_command() {
  std::vector<Option> options = {db_option()};
  for (const Choice& choice : run_choices()) {
    options.push_back({choice.option, "NAME",
                       choice.values.empty() ? fmt::format("only this {}'s runs", choice.option)
                                             : fmt::format("{}", fmt::join(choice.values, ", ")),
                       true});
  }
  options.push_back({"under", "PAYER", "only the runs of this payer and those below it"});
  options.push_back({"flag", "NAME", "only runs with this flag, such as suspect", true});
  std::ranges::copy(period_options(), std::back_inserter(options));
  options.push_back({"last", "N", "only the N runs that ended last"});
  options.push_back({"running", "", "the jobs that are running now, by their start"});
  options.push_back({"columns", "A,B",
                     "these columns of the SQL view runs or running, or of those that CSV adds"});
  options.push_back(format_option());
  return served(Command{
      "jobs",
      "List runs",
      "Runs are chosen, and sorted, by the time they ended. An option that is given several\n"
      "times takes any of its values. CSV and JSON have more columns than the table.",
      {},
      options,
      list_jobs});
}

}  // namespace jobmeter
