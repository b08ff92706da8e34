#include "reconciler/analysis/backtest.h"

#include <fmt/format.h>

#include <iostream>

#include "reconciler/commands/commands.h"
#include "reconciler/model/units.h"
#include "reconciler/store/day_summaries.h"

namespace jobmeter {
namespace {

Cell percent(std::optional<double> share) {
  if (!share) return {};
  return Cell::decimal(*share * 100, 2).shown_as(fmt::format("{:.1f}%", *share * 100));
}

// The share of estimated hours that had no run of the same user to go by.
std::optional<double> share_without_comparable_run(const std::vector<BasisTotal>& totals) {
  double all_s = 0;
  double without_s = 0;
  for (const BasisTotal& total : totals) {
    all_s += total.cput_s;
    if (!is_comparable_basis(total.basis)) without_s += total.cput_s;
  }
  return all_s > 0 ? std::optional(without_s / all_s) : std::nullopt;
}

void print_errors(const Backtest& result, std::optional<double> without_comparable, Format format) {
  Listing listing(std::cout, format,
                  {{"tested_on", "tested on"},
                   "method",
                   "runs",
                   {"median_error_percent", "median error"},
                   {"summed_error_percent", "summed error"},
                   {"total_error_percent", "error of total"},
                   {"within_bounds_percent", "within bounds"},
                   {"estimated_hours_without_comparable_run_percent", ""}});
  const auto add = [&](const char* runs, std::string_view method, const Errors& errors) {
    const bool has_bounds = method != "walltime x cores";
    listing.add({runs, method, errors.runs(), percent(errors.median()), percent(errors.summed()),
                 percent(errors.of_total()), has_bounds ? percent(errors.within_bounds()) : Cell(),
                 percent(without_comparable)});
  };
  add("healthy runs", "jobmeter", result.healthy);
  add("healthy runs", "walltime x cores", result.healthy_by_core_time);
  if (result.lost.runs() > 0) {
    add("lost cput, measured", "jobmeter", result.lost);
    add("lost cput, measured", "jobmeter, none as history", result.lost_from_log_alone);
    add("lost cput, measured", "walltime x cores", result.lost_by_core_time);
  }
  listing.finish();
}

void print_bases(const std::vector<BasisTotal>& totals, double without_comparable) {
  std::cout << '\n';
  Listing listing(std::cout, Format::kTable, {"estimates by basis", "runs", "CPU hours"});
  for (const BasisTotal& total : totals) {
    listing.add({total.basis, total.runs, Cell::decimal(total.cput_s / kSecondsPerHour, 1)});
  }
  listing.finish();
  std::cout << fmt::format(
      "\n{:.1f}% of the estimated hours had no comparable run: none of the same user.\n",
      without_comparable * 100);
}

int backtest(const Arguments& arguments) {
  const Format format = arguments.format();
  const Database database = open_database(arguments, Database::Access::kRead);
  Backtest result;
  for (const Cluster& cluster : database.clusters()) {
    DayTable table(database, cluster.id);
    run_backtest(
        table.all_days(), [&](std::int64_t day) { return table.profiles(day); }, result);
  }
  const std::vector<BasisTotal> totals = estimates_by_basis(database);
  const std::optional<double> without_comparable = share_without_comparable_run(totals);
  print_errors(result, without_comparable, format);
  if (format != Format::kTable) return kExitDone;
  if (without_comparable) print_bases(totals, *without_comparable);
  if (result.lost.runs() == 0) {
    std::cout
        << "\nNo run that lost its cput was measured. Such runs may differ from healthy ones,\n"
           "so the true error of the estimates may be larger.\n";
  }
  return kExitDone;
}

}  // namespace

Command backtest_command() {
  return {
      "backtest",
      "Show how far the estimates can be trusted on this database's runs",
      "It hides the cput of each fifth of the healthy runs in turn, estimates them, and compares.\n"
      "Runs that lost their cput in the log but were measured are tested apart. Nothing is stored.",
      {},
      {db_option(), format_option()},
      backtest};
}

}  // namespace jobmeter
