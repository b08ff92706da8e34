#include "reconciler/output/report_tables.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

namespace jobmeter {
namespace {

Cell units_cell(Item item, std::optional<double> count) {
  if (!count) return {};
  const double units = *count / static_cast<double>(kCountsPerUnit[item]);
  return Cell::decimal(units, 6).shown_as(fmt::format("{:.2f}", units));
}

Cell hours_cell(std::optional<double> seconds) { return units_cell(kCoreHour, seconds); }

// A fraction for programs, a percentage for people.
Cell fraction_cell(std::optional<double> fraction) {
  if (!fraction) return {};
  return Cell::decimal(fraction, 4).shown_as(fmt::format("{:.0f}%", 100 * *fraction));
}

Cell cost_cell(std::optional<Cost> cost, const Currency& currency) {
  return cost ? Cell::number(currency.format(rounded(*cost, currency.decimals))) : Cell();
}

Column key_column(GroupBy by) {
  std::string heading = name_of(by);
  heading[0] = static_cast<char>(std::toupper(heading[0]));
  return {name_of(by), heading};
}

Cell key_cell(const std::string& key) {
  return key.empty() ? Cell().shown_as("(none)") : Cell(key);
}

std::vector<Cell> usage_cells(Cell key, const Usage& usage, const Currency& currency) {
  return {std::move(key),
          usage.runs,
          hours_cell(usage.core_s.value),
          hours_cell(usage.cpu_s.value),
          hours_cell(usage.measured_cpu_s),
          hours_cell(usage.logged_cpu_s),
          hours_cell(usage.estimated_cpu_s),
          fraction_cell(ratio(usage.estimated_cpu_s, usage.cpu_s.or_zero())),
          fraction_cell(usage.efficiency()),
          hours_cell(usage.gpu_s.value),
          hours_cell(usage.mean_wait_s()),
          units_cell(kKwh, usage.energy_j.value),
          fraction_cell(ratio(usage.metered_core_s, usage.core_s.or_zero())),
          cost_cell(usage.cost, currency),
          usage.unbilled_runs};
}

std::vector<Cell> missed_cells(Cell key, const Usage& usage) {
  return {std::move(key),
          usage.missed.runs,
          hours_cell(usage.cpu_s_in_log),
          hours_cell(usage.cpu_s.value),
          hours_cell(usage.missed.measured_s),
          hours_cell(usage.missed.estimated_s),
          hours_cell(usage.missed.estimated_low_s),
          hours_cell(usage.missed.estimated_high_s),
          fraction_cell(ratio(usage.missed.all_s(), usage.cpu_s.or_zero()))};
}

}  // namespace

std::vector<std::vector<Cell>> ReportTable::rows_and_total() const {
  auto all = rows;
  if (total) all.push_back(*total);
  return all;
}

std::vector<UsageRow> ordered_rows(const UsageTable& usage) {
  std::vector<UsageRow> rows;
  for (const auto& row : usage.rows()) rows.push_back(&row);
  if (is_over_time(usage.by())) return rows;
  std::ranges::stable_sort(rows, std::greater(),
                           [](UsageRow row) { return row->second.core_s.or_zero(); });
  return rows;
}

ReportTable usage_report(const UsageTable& usage, const Currency& currency) {
  const bool metered = usage.total().energy_j.value.has_value();
  const bool priced = usage.total().cost.has_value();
  ReportTable table{{key_column(usage.by()),
                     {"runs", "Runs"},
                     {"core_hours", "Core h"},
                     {"cpu_hours", "CPU h"},
                     {"measured_cpu_hours", ""},
                     {"logged_cpu_hours", ""},
                     {"estimated_cpu_hours", ""},
                     {"estimated_share", "Estimated"},
                     {"efficiency", "Efficiency"},
                     {"gpu_hours", "GPU h"},
                     {"mean_wait_hours", "Wait h"},
                     {"energy_kwh", "kWh"},
                     {"metered_share", metered ? "Metered" : ""},
                     {"cost", fmt::format("Cost{}", priced ? " " + currency.code : "")},
                     {"unbilled_runs", priced ? "Unbilled" : ""}}};
  for (const UsageRow row : ordered_rows(usage)) {
    table.rows.push_back(usage_cells(key_cell(row->first), row->second, currency));
  }
  table.total = usage_cells("Total", usage.total(), currency);
  return table;
}

ReportTable missed_report(const UsageTable& usage) {
  ReportTable table{{key_column(usage.by()),
                     {"runs_short", "Runs short"},
                     {"cpu_hours_in_log", "CPU h in log"},
                     {"cpu_hours", "Corrected"},
                     {"missed_measured_hours", "Missed, measured"},
                     {"missed_estimated_hours", "Missed, estimated"},
                     {"missed_estimated_low_hours", "Low"},
                     {"missed_estimated_high_hours", "High"},
                     {"missed_share", "Share missed"}}};
  std::vector<UsageRow> rows = ordered_rows(usage);
  if (!is_over_time(usage.by())) {
    std::ranges::stable_sort(rows, std::greater(),
                             [](UsageRow row) { return row->second.missed.all_s(); });
  }
  for (const UsageRow row : rows) {
    if (row->second.missed.all_s() == 0) continue;
    table.rows.push_back(missed_cells(key_cell(row->first), row->second));
  }
  table.total = missed_cells("All runs", usage.total());
  return table;
}

ReportTable waste_report(const WasteFinder& waste, const Currency& currency) {
  ReportTable table{{{"job_id", "Job"},
                     {"run_key", ""},
                     {"user", "User"},
                     {"job_name", "Name"},
                     {"core_count", "Cores"},
                     {"walltime_s", "Walltime"},
                     {"core_hours", "Core h"},
                     {"cpu_hours", "CPU h"},
                     {"cput_source", "Source"},
                     {"efficiency", "Efficiency"},
                     {"idle_core_hours", "Idle core h"},
                     {"cost", "Cost"}}};
  for (const WastefulRun& run : waste.worst()) {
    const auto core_s = static_cast<double>(run.core_s);
    const auto cput_s = static_cast<double>(run.cput_s);
    table.rows.push_back({job_id_in(run.run_key), run.run_key, run.user, run.job_name,
                          run.core_count, Cell::duration(run.walltime_s), hours_cell(core_s),
                          hours_cell(cput_s), name_of(run.cput_source),
                          fraction_cell(ratio(cput_s, core_s)), hours_cell(core_s - cput_s),
                          cost_cell(run.cost, currency)});
  }
  return table;
}

}  // namespace jobmeter
