#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <iostream>

#include "parsers/values.h"
#include "reconciler/commands/commands.h"
#include "reconciler/commands/period.h"
#include "reconciler/output/run_columns.h"
#include "reconciler/store/run_lookup.h"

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
          {"cluster", "cluster"},
          {"diagnosis", "diagnosis", {kDiagnosisNames.begin(), kDiagnosisNames.end()}},
          {"source", "cput_source", {kEvidenceNames.begin() + 1, kEvidenceNames.end()}}};
}

RunFilter chosen_filter(const Arguments& arguments, const Calendar& calendar) {
  RunFilter filter{.flags = arguments.all("flag"), .last = arguments.count("last")};
  arguments.one_of("flag", {kRunFlagNames.begin(), kRunFlagNames.end()});
  for (const Choice& choice : run_choices()) {
    if (!choice.values.empty()) arguments.one_of(choice.option, choice.values);
    if (arguments.has(choice.option)) {
      filter.choices.emplace_back(choice.column, arguments.all(choice.option));
    }
  }
  filter.ended = chosen_period(arguments, calendar);
  return filter;
}

int list_jobs(const Arguments& arguments) {
  const Format format = arguments.format();
  const Database database = open_database(arguments, Database::Access::kRead);
  const RunFilter filter = chosen_filter(arguments, database.calendar());
  std::vector<Column> columns = listed_run_columns();
  if (format == Format::kTable) {
    std::erase_if(columns, [](const Column& column) { return column.heading.empty(); });
  }
  Listing listing(std::cout, format, columns);
  list_runs(database, names_of(columns), filter, [&](const std::vector<StoredValue>& values) {
    std::vector<Cell> row = cells_of(values);
    for (std::size_t i = 0; format == Format::kTable && i < row.size(); ++i) {
      const auto number = parse_integer(row[i].value);
      if (number && columns[i].name.ends_with("_s")) row[i].shown = format_duration(*number);
      if (number && columns[i].name == "end_time") {
        row[i] = database.calendar().date_time(*number);
      }
    }
    listing.add(row);
  });
  listing.finish();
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
  options.push_back({"flag", "NAME", "only runs with this flag, such as suspect", true});
  std::ranges::copy(period_options(), std::back_inserter(options));
  options.push_back({"last", "N", "only the N runs that ended last"});
  options.push_back(format_option());
  return {"jobs",
          "List runs",
          "Runs are chosen, and sorted, by the time they ended. An option that is given several\n"
          "times takes any of its values. CSV and JSON have more columns than the table.",
          {},
          options,
          list_jobs};
}

}  // namespace jobmeter
