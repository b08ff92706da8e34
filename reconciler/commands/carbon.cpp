#include <fmt/format.h>

#include <algorithm>
#include <iostream>

#include "parsers/text.h"
#include "reconciler/charging/prices.h"
#include "reconciler/commands/billing_options.h"
#include "reconciler/commands/commands.h"
#include "reconciler/commands/sheet_options.h"
#include "reconciler/imports/carbon_series.h"
#include "reconciler/model/wording.h"
#include "reconciler/store/carbon_factors.h"
#include "reconciler/store/sqlite/dry_run.h"

namespace jobmeter {
namespace {

double carbon_number(const Arguments& arguments, std::string_view option,
                     double (*parse)(std::string_view)) {
  try {
    return parse(arguments.require(option));
  } catch (const std::invalid_argument& error) {
    throw UsageError(error.what());
  }
}

std::optional<double> pue_option(const Arguments& arguments) {
  if (!arguments.has("pue")) return std::nullopt;
  return carbon_number(arguments, "pue", parse_pue);
}

std::string factor_in_words(const CarbonFactor& factor, const Calendar& calendar) {
  const std::string pue = factor.pue ? fmt::format(", PUE {}", *factor.pue) : "";
  if (factor.grams_per_kwh) {
    return fmt::format("factor {} ({} g/kWh from {}{})", factor.id, *factor.grams_per_kwh,
                       calendar.day(factor.begin_time), pue);
  }
  return fmt::format("factor {} ({} from {} to {}{})", factor.id,
                     counted(std::ssize(factor.series), "value"),
                     calendar.date_time(factor.begin_time),
                     calendar.date_time(factor.series.back().period.end), pue);
}

int change_carbon(Database& database, const Arguments& arguments,
                  const std::function<std::string()>& change) {
  std::string message;
  CarbonCoverage coverage;
  database.transaction([&] {
    std::optional<DryRun> rollback;
    if (arguments.has("dry-run")) rollback.emplace(database);
    message = change();
    refresh_prices(database);
    coverage = carbon_coverage(database);
  });
  std::cout << fmt::format("{}\nCO2e is known for {} of the {} with a figure for energy.\n",
                           message, coverage.runs_with_co2e,
                           counted(coverage.runs_with_energy, "run"));
  if (arguments.has("dry-run")) std::cout << kDryRunSentence << '\n';
  return kExitDone;
}

int run_carbon_set(const Arguments& arguments) {
  arguments.require("from");
  validity_option(arguments, Calendar("UTC"));  // A bad date must not leave a new database behind.
  CarbonFactor factor{
      .grams_per_kwh = carbon_number(arguments, "grams-per-kwh", parse_grams_per_kwh),
      .pue = pue_option(arguments).value_or(1),
      .set = current_signature()};
  Database database = open_or_make_database(arguments);
  factor.begin_time = validity_option(arguments, database.calendar()).period.begin;
  return change_carbon(database, arguments, [&] {
    std::string replaced;
    for (const CarbonFactor& old : read_carbon_factors(database)) {
      if (!old.grams_per_kwh || old.begin_time != factor.begin_time) continue;
      remove_carbon_factor(database, old.id);
      replaced = fmt::format(" It replaces {}.", factor_in_words(old, database.calendar()));
    }
    factor.id = add_carbon_factor(database, factor);
    return fmt::format("Set {}.{}", factor_in_words(factor, database.calendar()), replaced);
  });
}

int run_carbon_import(const Arguments& arguments) {
  CarbonFactor factor{.pue = pue_option(arguments),
                      .file = valid_utf8(arguments.operands.front()),
                      .set = current_signature()};
  std::optional<Calendar> zone;
  if (const auto name = arguments.get("times-in")) zone.emplace(*name);
  Database database = open_database(arguments, Database::Access::kWrite);
  with_sheet(arguments, carbon_columns(), "time", [&](const Sheet& sheet, const SheetStyle& style) {
    factor.series = carbon_series_in(sheet, style, zone);
  });
  factor.begin_time = factor.series.front().period.begin;
  return change_carbon(database, arguments, [&] {
    factor.id = add_carbon_factor(database, factor);
    return fmt::format("Imported {}.", factor_in_words(factor, database.calendar()));
  });
}

int run_carbon_remove(const Arguments& arguments) {
  const std::int64_t id = id_operand(arguments.operands.front());
  Database database = open_database(arguments, Database::Access::kWrite);
  return change_carbon(database, arguments, [&] {
    const std::vector<CarbonFactor> factors = read_carbon_factors(database);
    const auto found = std::ranges::find(factors, id, &CarbonFactor::id);
    if (found == factors.end()) throw std::runtime_error(fmt::format("there is no factor {}", id));
    remove_carbon_factor(database, id);
    return fmt::format("Removed {}.", factor_in_words(*found, database.calendar()));
  });
}

int run_carbon_list(const Arguments& arguments) {
  const Format format = arguments.format();
  const Database database = open_database(arguments, Database::Access::kRead);
  const Calendar& calendar = database.calendar();
  const auto number = [](std::optional<double> value) {
    return value ? Cell::number(fmt::format("{}", *value)) : Cell();
  };
  Listing listing(
      std::cout, format,
      {"id", "from", "to", "grams_per_kwh", "pue", "values", "file", "set_by", "set_at"});
  for (const CarbonFactor& factor : read_carbon_factors(database)) {
    const bool is_series = !factor.series.empty();
    std::vector<Cell> row = {
        factor.id,
        calendar.day(factor.begin_time),
        is_series ? Cell(calendar.day(factor.series.back().period.end - 1)) : Cell(),
        number(factor.grams_per_kwh),
        number(factor.pue),
        is_series ? Cell(std::ssize(factor.series)) : Cell(),
        text_cell(factor.file)};
    add_signature_cells(row, factor.set, calendar);
    listing.add(row);
  }
  listing.finish();
  return kExitDone;
}

}  // namespace

std::vector<Command> carbon_commands() {
  std::vector<Option> importing = import_options();
  importing.insert(
      importing.end(),
      {{"times-in", "ZONE", "of times that have no offset: UTC, Europe/Oslo, ..."},
       {"pue", "X", "default: that of the factor which `carbon set` gave that time, else 1"}});
  return {{.name = "carbon set",
           .summary = "Say how much CO2e a kWh from the grid stands for",
           .details = "A run's CO2e is its energy times the PUE times the factor while it ran. "
                      "There is no default factor. One from the same day is replaced.",
           .options = {db_option(),
                       {"from", "DATE", "the first day on which it holds"},
                       {"grams-per-kwh", "G", "grams of CO2e"},
                       {"pue", "X", "the building's energy over the computers' (default: 1)"},
                       new_zone_option(),
                       dry_run_option()},
           .run = run_carbon_set},
          {.name = "carbon import",
           .summary = "Read an hourly series of carbon factors from a CSV file",
           .details = "The file has the columns time and grams_per_kwh. For the hours that it "
                      "has, it beats `carbon set` and earlier imports.",
           .operands = {"FILE", 1, 1},
           .options = importing,
           .run = run_carbon_import},
          {.name = "carbon list",
           .summary = "List the carbon factors and imported series",
           .options = {db_option(), format_option()},
           .run = run_carbon_list},
          {.name = "carbon remove",
           .summary = "Take back a carbon factor or an imported series",
           .operands = {"ID", 1, 1},
           .options = {db_option(), dry_run_option()},
           .run = run_carbon_remove}};
}

}  // namespace jobmeter
