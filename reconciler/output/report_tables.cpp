#include "reconciler/output/report_tables.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <map>

#include "reconciler/model/units.h"
#include "reconciler/model/wording.h"
#include "reconciler/output/billing_cells.h"

namespace jobmeter {
namespace {

Cell units_cell(Measure measure, std::optional<double> count) {
  if (!count) return {};
  const double units = *count / static_cast<double>(kCountsPerUnit[measure]);
  return Cell::decimal(units, 6).shown_as(fmt::format("{:.2f}", units));
}

Cell hours_cell(std::optional<double> seconds) { return units_cell(kCoreHour, seconds); }

Cell cost_cell(std::optional<Cost> cost, const Currency& currency) {
  return cost ? Cell::number(currency.format(rounded(*cost, currency.decimals))) : Cell();
}

Column key_column(GroupBy by) {
  std::string heading = name_of(by);
  heading[0] = static_cast<char>(std::toupper(heading[0]));
  std::ranges::replace(heading, '_', ' ');
  return {name_of(by), heading};
}

// Every run has an application, but not every run's was seen.
Cell key_cell(const std::string& key, std::optional<GroupBy> by = std::nullopt) {
  if (!key.empty()) return key;
  return Cell().shown_as(by == GroupBy::kApplication ? "(unknown)" : "(none)");
}

std::vector<Cell> usage_cells(Cell key, const Usage& usage, const Currency& currency) {
  std::string scopes;
  for (const auto& part : usage.co2e_energy_j) scopes += (scopes.empty() ? "" : ";") + part.first;
  const double co2e_kg = usage.co2e_g.or_zero() / 1000;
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
          usage.unbilled_runs,
          usage.co2e_g.value ? Cell::decimal(co2e_kg, 6).shown_as(fmt::format("{:.2f}", co2e_kg))
                             : Cell(),
          scopes.empty() ? Cell() : Cell(scopes)};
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

std::string as_shown(const Cell& cell) {
  return cell.shown.value_or(cell.kind == Cell::Kind::kUnknown ? "-" : cell.value);
}

std::vector<Cell> paired_cells(std::vector<Cell> now, const std::vector<Cell>& before,
                               std::size_t key_count) {
  for (std::size_t i = key_count; i < before.size(); ++i) {
    if (now[i].kind != Cell::Kind::kUnknown || before[i].kind != Cell::Kind::kUnknown)
      now[i].shown = fmt::format("{} ({})", as_shown(now[i]), as_shown(before[i]));
    now.push_back(before[i]);
  }
  return now;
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
                     {"unbilled_runs", priced ? "Unbilled" : ""},
                     {"co2e_kg", usage.total().co2e_g.value ? "CO2e kg" : ""},
                     {"co2e_covers", ""}}};
  for (const UsageRow row : ordered_rows(usage)) {
    table.rows.push_back(usage_cells(key_cell(row->first, usage.by()), row->second, currency));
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
    table.rows.push_back(missed_cells(key_cell(row->first, usage.by()), row->second));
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
                     {"cost", "Cost"},
                     {"wasted", "Wasted"},
                     {"idle_gpu_hours", "Idle GPU h"},
                     {"idle_memory_gb_hours", "Idle GB h"}}};
  for (const WastefulRun& run : waste.worst()) {
    const std::optional<double> core_s = run.waste.occupied_core_s;
    const std::optional<double> cput_s = run.cput_s;
    table.rows.push_back(
        {job_id_in(run.run_key), run.run_key, run.user, run.job_name, run.core_count,
         Cell::duration(run.walltime_s), hours_cell(core_s), hours_cell(cput_s), run.cput_source,
         cput_s ? fraction_cell(ratio(*cput_s, static_cast<double>(run.waste.usable_core_s)))
                : Cell(),
         hours_cell(run.waste.idle_core_s), cost_cell(run.cost, currency), run.wasted(),
         hours_cell(run.waste.idle_gpu_s), hours_cell(run.idle_memory_gb_s())});
  }
  return table;
}

ReportTable waits_report(const Waits& waits, WaitsBy by) {
  ReportTable table;
  if (by != WaitsBy::kSize) table.columns.emplace_back("queue", "Queue");
  if (by != WaitsBy::kQueue) table.columns.emplace_back("cores", "Cores");
  table.key_count = table.columns.size();
  table.columns.insert(table.columns.end(), {{"runs", "Runs"},
                                             {"median_wait_s", "Median"},
                                             {"p90_wait_s", "90th percentile"},
                                             {"longest_wait_s", "Longest"}});
  const auto cells = [&](const WaitRow& row) {
    std::vector<Cell> all;
    if (by != WaitsBy::kSize) all.push_back(key_cell(row.queue));
    if (by != WaitsBy::kQueue) all.push_back(key_cell(row.cores));
    all.insert(all.end(), {row.runs, Cell::duration(row.median_s), Cell::duration(row.p90_s),
                           Cell::duration(row.longest_s)});
    return all;
  };
  for (const WaitRow& row : waits.rows(by)) table.rows.push_back(cells(row));
  std::vector<Cell>& total = table.total.emplace(cells(waits.total()));
  total[table.key_count - 1] = "";
  total[0] = "All runs";
  return table;
}

ReportTable utilisation_report(const Utilisation& utilisation, std::optional<GroupBy> by) {
  const UtilisationRow total = utilisation.total();
  // For people, a part that the whole period lacks is left out.
  const auto if_any = [](std::optional<double> core_s, const char* heading) {
    return core_s > 0 ? heading : "";
  };
  ReportTable table{
      .columns = {{"from", "From"},
                  {"to", "To"},
                  {"capacity_core_hours", "Capacity h"},
                  {"held_core_hours", "Held h"},
                  {"utilisation", "Utilisation"},
                  {"cpu_hours", "CPU h"},
                  {"cpu_utilisation", "CPU use"},
                  {"gpu_hours", "GPU h"},
                  {"gpu_utilisation", total.capacity_gpu_s ? "GPUs held" : ""},
                  {"reserved_core_hours", if_any(total.reserved_core_s, "Reserved h")},
                  {"down_core_hours", total.down_core_s == 0 ? "" : "Down h"},
                  {"idle_core_hours", if_any(total.idle_core_s, "Idle h")},
                  {"net_utilisation", if_any(total.down_core_s, "Net utilisation")},
                  {"running_core_hours", ""}},
      .key_count = 0};
  if (total.first_day.empty()) return table;
  const auto cells = [](const UtilisationRow& row) -> std::vector<Cell> {
    return {row.first_day,
            row.last_day,
            hours_cell(row.capacity_core_s),
            hours_cell(row.occupied_core_s),
            fraction_cell(row.share_occupied()),
            hours_cell(row.cpu_s),
            row.cpu_s ? fraction_cell(ratio(*row.cpu_s, row.capacity_core_s.value_or(0))) : Cell(),
            hours_cell(row.gpu_s),
            fraction_cell(ratio(row.gpu_s, row.capacity_gpu_s.value_or(0))),
            hours_cell(row.reserved_core_s),
            hours_cell(row.down_core_s),
            hours_cell(row.idle_core_s),
            fraction_cell(row.net_share_occupied()),
            hours_cell(row.running_core_s)};
  };
  for (const UtilisationRow& row : by ? utilisation.rows(*by) : std::vector{total})
    table.rows.push_back(cells(row));
  if (by) table.total = cells(total);
  return table;
}

std::string explain_utilisation(const Utilisation& utilisation) {
  const UtilisationRow total = utilisation.total();
  std::vector<std::string> sentences;
  if (total.reserved_core_s > 0)
    sentences.emplace_back("Reserved is what reservations held and no job used.");
  if (total.down_core_s > 0)
    sentences.emplace_back("Net utilisation is of the capacity that was up.");
  if (total.running_core_s > 0) {
    sentences.push_back(
        fmt::format("Jobs that are still running have held {:.2f} of the core hours; their CPU "
                    "time is not counted.",
                    total.running_core_s / kSecondsPerHour));
  }
  if (std::string doubt = utilisation.capacity().doubt(); !doubt.empty())
    sentences.push_back(std::move(doubt));
  return fmt::to_string(fmt::join(sentences, " "));
}

ReportTable beside_previous(const ReportTable& now, const ReportTable& before) {
  const std::size_t keys = now.key_count;
  ReportTable table{.columns = now.columns, .key_count = keys};
  for (std::size_t i = keys; i < now.columns.size(); ++i)
    table.columns.emplace_back("previous_" + now.columns[i].name, "");
  const auto name_of_row = [&](const std::vector<Cell>& row) {
    std::vector<std::string> name(keys);
    for (std::size_t i = 0; i < keys; ++i) name[i] = row[i].value;
    return name;
  };
  const auto blank = [&](std::vector<Cell> row) {
    row.resize(keys);
    row.resize(now.columns.size());
    return row;
  };
  std::map<std::vector<std::string>, std::vector<Cell>> unpaired;
  for (const auto& row : before.rows) unpaired[name_of_row(row)] = row;
  for (const auto& row : now.rows) {
    const auto earlier = unpaired.extract(name_of_row(row));
    table.rows.push_back(paired_cells(row, earlier ? earlier.mapped() : blank(row), keys));
  }
  for (const auto& left : unpaired)
    table.rows.push_back(paired_cells(blank(left.second), left.second, keys));
  if (now.total)
    table.total = paired_cells(*now.total, before.total.value_or(blank(*now.total)), keys);
  return table;
}

}  // namespace jobmeter
