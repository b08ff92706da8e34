#include "reconciler/output/report_tables.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <map>

#include "reconciler/model/units.h"
#include "reconciler/model/wording.h"
#include "reconciler/output/billing_cells.h"

namespace jobmeter {
namespace {

// Every run has an application, but not every run's was seen.
Cell key_cell(const std::string& key, std::optional<GroupBy> by = std::nullopt) {
  if (!key.empty()) return key;
  return Cell().shown_as(by == GroupBy::kApplication ? "(unknown)" : "(none)");
}

std::vector<Cell> usage_cells(std::vector<Cell> row, const Usage& usage,
                              std::optional<Cost> item_cost, const Currency& currency) {
  std::string scopes;
  for (const auto& part : usage.co2e_energy_j) scopes += (scopes.empty() ? "" : ";") + part.first;
  const double co2e_kg = usage.co2e_g.or_zero() / 1000;
  // Where no CPU time is known, neither are its parts.
  const auto part_of_cpu = [&](double seconds) {
    return usage.cpu_s.value ? hours_cell(seconds) : Cell();
  };
  row.insert(
      row.end(),
      {usage.runs, hours_cell(usage.core_s.value), hours_cell(usage.cpu_s.value),
       part_of_cpu(usage.measured_cpu_s), part_of_cpu(usage.logged_cpu_s),
       part_of_cpu(usage.estimated_cpu_s), fraction_cell(usage.estimated_share()),
       fraction_cell(usage.efficiency()), hours_cell(usage.gpu_s.value),
       hours_cell(usage.mean_wait_s()), kwh_cell(usage.energy_j.value),
       fraction_cell(usage.metered_share()), cost_cell(usage.cost, currency), usage.unbilled_runs,
       usage.co2e_g.value ? Cell::decimal(co2e_kg, 6).shown_as(fmt::format("{:.2f}", co2e_kg))
                          : Cell(),
       text_cell(scopes), cost_cell(item_cost, currency), hours_cell(usage.unknown_cpu_core_s)});
  return row;
}

std::vector<Cell> missed_cells(std::vector<Cell> row, const Usage& usage) {
  row.insert(row.end(),
             {usage.missed.runs, usage.cpu_s.value ? hours_cell(usage.cpu_s_in_log) : Cell(),
              hours_cell(usage.cpu_s.value), hours_cell(usage.missed.measured_s),
              hours_cell(usage.missed.estimated_s), hours_cell(usage.missed.estimated_low_s),
              hours_cell(usage.missed.estimated_high_s),
              fraction_cell(ratio(usage.missed.all_s(), usage.cpu_s.or_zero()))});
  return row;
}

bool is_before(const ReportKeys& keys, const std::map<std::string, double>& first_core_s,
               UsageRow one, UsageRow other) {
  const auto& [first, second] = one->first;
  const auto& [other_first, other_second] = other->first;
  if (first != other_first) {
    if (keys.front().is_time()) return first < other_first;
    return std::tie(first_core_s.at(other_first), first) <
           std::tie(first_core_s.at(first), other_first);
  }
  if (keys.back().is_time()) return second < other_second;
  return one->second.core_s.or_zero() > other->second.core_s.or_zero();
}

std::vector<UsageRow> in_order(const UsageTable::Rows& unordered, const ReportKeys& keys) {
  std::vector<UsageRow> rows;
  std::map<std::string, double> first_core_s;
  for (const auto& row : unordered) {
    rows.push_back(&row);
    // Rounded, so that equal use is in the order of the names however it was added up.
    first_core_s[std::get<0>(row.first)] += std::round(row.second.core_s.or_zero());
  }
  std::ranges::stable_sort(rows, [&](UsageRow one, UsageRow other) {
    return is_before(keys, first_core_s, one, other);
  });
  return rows;
}

}  // namespace

std::vector<UsageRow> ordered_rows(const UsageTable& usage) {
  return in_order(usage.rows(), usage.keys());
}

ReportTable table_by(const ReportKeys& keys) {
  ReportTable table{.key_count = keys.size()};
  for (const ReportKey& key : keys) table.columns.push_back(key_column(key));
  return table;
}

std::vector<Cell> key_cells(const RowName& name, const ReportKeys& keys) {
  std::vector<Cell> cells = {key_cell(std::get<0>(name), keys.front().by)};
  if (keys.size() > 1) cells.push_back(key_cell(std::get<1>(name), keys.back().by));
  return cells;
}

std::vector<Cell> total_cells(const char* title, const ReportKeys& keys) {
  std::vector<Cell> cells(keys.size(), "");
  cells.front() = title;
  return cells;
}

ReportTable usage_report(const UsageTable& usage, const ItemReport& items,
                         const Currency& currency) {
  const Usage total = usage.total();
  const bool metered = total.energy_j.value.has_value();
  const bool priced = total.cost.has_value();
  ReportTable table = table_by(usage.keys());
  table.columns.insert(table.columns.end(),
                       {{"runs", "Runs"},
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
                        {"co2e_kg", total.co2e_g.value ? "CO2e kg" : ""},
                        {"co2e_covers", ""},
                        {"item_cost", items.cost() ? "Items " + currency.code : ""},
                        {"unknown_cpu_core_hours", ""}});
  UsageTable::Rows rows = usage.rows();
  const std::map<RowName, Cost>& item_costs = items.costs_by_key();
  for (const auto& [name, cost] : item_costs) rows.try_emplace(name);
  for (const UsageRow row : in_order(rows, usage.keys())) {
    const auto cost = item_costs.find(row->first);
    table.rows.push_back(usage_cells(
        key_cells(row->first, usage.keys()), row->second,
        cost == item_costs.end() ? std::nullopt : std::optional(cost->second), currency));
  }
  table.total = usage_cells(total_cells("Total", usage.keys()), total, items.cost(), currency);
  return table;
}

ReportTable missed_report(const UsageTable& usage) {
  ReportTable table = table_by(usage.keys());
  table.columns.insert(table.columns.end(), {{"runs_short", "Runs short"},
                                             {"cpu_hours_in_log", "CPU h in log"},
                                             {"cpu_hours", "Corrected"},
                                             {"missed_measured_hours", "Missed, measured"},
                                             {"missed_estimated_hours", "Missed, estimated"},
                                             {"missed_estimated_low_hours", "Low"},
                                             {"missed_estimated_high_hours", "High"},
                                             {"missed_share", "Share missed"}});
  std::vector<UsageRow> rows = ordered_rows(usage);
  if (usage.keys().size() == 1 && !usage.keys().front().is_time()) {
    std::ranges::stable_sort(rows, std::greater(),
                             [](UsageRow row) { return row->second.missed.all_s(); });
  }
  for (const UsageRow row : rows) {
    if (row->second.missed.all_s() == 0) continue;
    table.rows.push_back(missed_cells(key_cells(row->first, usage.keys()), row->second));
  }
  table.total = missed_cells(total_cells("All runs", usage.keys()), usage.total());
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
  for (const UtilisationRow& row : by ? utilisation.rows({*by}) : std::vector{total})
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

}  // namespace jobmeter
