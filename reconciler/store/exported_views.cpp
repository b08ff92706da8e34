#include "reconciler/store/exported_views.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "reconciler/billing/dates.h"
#include "reconciler/store/sqlite/query.h"

namespace jobmeter {
namespace {

// Each name is of the type that was last named before it, with a colon.
std::vector<ExportedColumn> typed_columns(const std::string& list) {
  using enum ValueType;
  const std::map<std::string, ValueType> types = {
      {"name:", kName}, {"text:", kText},       {"json:", kJson},
      {"date:", kDate}, {"decimal:", kDecimal}, {"integer:", kInteger},
      {"flag:", kFlag}, {"time:", kTime},       {"real:", kReal}};
  std::vector<ExportedColumn> columns;
  std::istringstream words(list);
  ValueType type = kText;
  for (std::string word; words >> word;) {
    if (word.ends_with(':')) {
      type = types.at(word);
    } else {
      columns.push_back({word, type});
    }
  }
  return columns;
}

template <typename T>
ExportedValue value_read_as(Query& query) {
  std::optional<T> value;
  query.read(value);
  return value ? ExportedValue(*value) : ExportedValue();
}

ExportedValue exported_value(Query& query, ValueType type) {
  if (type < ValueType::kInteger) return value_read_as<std::string_view>(query);
  return type == ValueType::kReal ? value_read_as<double>(query)
                                  : value_read_as<std::int64_t>(query);
}

}  // namespace

bool ExportedView::has_month() const {
  return std::ranges::count(columns, "month", &ExportedColumn::name) > 0;
}

std::vector<ExportedView> exported_views() {
  return {{"runs",
           typed_columns(R"(
               name: run_key
               text: month cluster job_id job_id_raw user group_name account project queue qos
                 job_name ended_by outcome hosts gpu_type
               time: submit_time eligible_time start_time end_time
               date: end_date
               flag: exclusive launch_failed
               integer: run_count exit_status node_count core_count gpu_count memory_bytes wait_s
                 requested_walltime_s walltime_s core_s gpu_s cput_s logged_cput_s measured_cput_s
                 measured_node_count ambiguous_cput_s estimated_cput_s estimate_low_s
                 estimate_high_s estimate_basis_runs logged_memory_bytes peak_memory_bytes
                 gpu_busy_s peak_gpu_memory_bytes
               real: energy_j co2e_g
               text: cput_source diagnosis estimate_basis peak_memory_source energy_source
                 energy_meter energy_scope energy_sharing flags
               json: resources_requested resources_used
               text: file
               integer: line threads_per_core usable_core_s
               real: logged_energy_j text: reservation application program)"),
           {"run_key"}},
          {"run_nodes",
           typed_columns(R"(
               name: run_key host
               text: month cluster job_id user closed_by gaps cpu_model chassis
               time: start_time
               integer: opened_ms closed_ms cpu_usec user_usec system_usec ambiguous_usec node_slots
                 node_energy_uj idle_energy_uj active_energy_uj whole_node_energy_uj gpu_energy_uj
                 cpu_mhz cpu_mhz_busy_usec min_mhz base_mhz limit_mhz throttle_events power_limit_w
                 peak_memory_bytes gpu_busy_usec peak_gpu_memory_bytes
               text: meter meter_scope energy_gaps cpu_mhz_source cpus_allowed cpus_used
                 cpus_used_source gpus gpu_model peak_memory_source
               json: timeline
               text: file
               integer: line threads_per_core cores_allowed
               json: programs each_gpu)"),
           {"run_key", "host", "opened_ms"},
           "runs"},
          {"charged_units",
           typed_columns("name: run_key unit payer text: month job_id real: quantity"),
           {"run_key", "unit"},
           "runs"},
          {"charged_usage",
           typed_columns("text: month name: payer item unit real: quantity"),
           {"month", "payer", "item", "unit"}},
          {"allocations",
           typed_columns(R"(
               integer: grant_id name: payer unit date: from_date to_date
               real: granted used remaining)"),
           {"grant_id", "from_date"}},
          {"invoices",
           typed_columns(R"(
               text: month name: payer integer: number total_minor tax_minor decimal: tax_percent
               text: currency integer: currency_decimals text: status closed_by time: closed_at)"),
           {"month", "payer"}},
          {"invoice_lines",
           typed_columns(R"(
               text: month name: payer integer: line
               text: kind for_month topic description cause item name: unit
               integer: rate_id price_id runs real: quantity decimal: price waived_percent
               integer: amount_minor read_days carried_days)"),
           {"month", "payer", "line"},
           "invoices"}};
}

void for_each_exported_row(const Database& database, const ExportedView& view,
                           const std::optional<std::string>& month,
                           const std::function<void(const std::vector<ExportedValue>&)>& visit) {
  // The view `run_nodes` has no month, so it gets its run's.
  const bool is_of_nodes = view.name == "run_nodes";
  std::vector<std::string> names;
  names.reserve(view.columns.size());
  for (const ExportedColumn& column : view.columns)
    names.push_back((is_of_nodes && column.name != "month" ? "n." : "") + column.name);
  std::string sql =
      fmt::format("SELECT {} FROM {}", fmt::join(names, ", "),
                  is_of_nodes ? "runs CROSS JOIN run_nodes AS n USING (run_key)" : view.name);
  const bool is_one_month = month && view.has_month();
  if (is_one_month) sql += " WHERE month = ?";
  if (is_one_month && (is_of_nodes || view.name == "runs")) {
    const Period ended = month_period(database.calendar(), *month);  // For the index.
    sql += fmt::format(" AND end_time >= {} AND end_time < {}", ended.begin, ended.end);
  }
  Query query(database, sql);
  if (is_one_month) query.with(month);
  std::vector<ExportedValue> row(view.columns.size());
  while (query.next()) {
    for (std::size_t i = 0; i < row.size(); ++i)
      row[i] = exported_value(query, view.columns[i].type);
    visit(row);
  }
}

}  // namespace jobmeter
