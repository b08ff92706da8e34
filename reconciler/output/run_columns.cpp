#include "reconciler/output/run_columns.h"

namespace jobmeter {

std::vector<Column> listed_run_columns() {
  std::vector<Column> columns = {
      {"job_id", "job"},           {"user", "user"},        {"account", "account"},
      {"queue", "queue"},          {"end_time", "ended"},   {"ended_by", "by"},
      {"node_count", "nodes"},     {"core_count", "cores"}, {"walltime_s", "walltime"},
      {"logged_cput_s", "logged"}, {"cput_s", "corrected"}, {"cput_source", "source"},
      {"diagnosis", "diagnosis"},  {"flags", "flags"}};
  for (const char* name : {"run_key",
                           "cluster",
                           "run_count",
                           "group_name",
                           "project",
                           "job_name",
                           "submit_time",
                           "start_time",
                           "month",
                           "exit_status",
                           "hosts",
                           "gpu_count",
                           "core_s",
                           "measured_cput_s",
                           "estimated_cput_s",
                           "estimate_low_s",
                           "estimate_high_s",
                           "estimate_basis",
                           "energy_j",
                           "energy_source",
                           "energy_meter",
                           "energy_scope",
                           "energy_sharing",
                           "file",
                           "line",
                           "job_id_raw",
                           "qos",
                           "outcome",
                           "gpu_type",
                           "wait_s",
                           "requested_walltime_s",
                           "memory_bytes",
                           "peak_memory_bytes",
                           "peak_memory_source",
                           "gpu_busy_s",
                           "peak_gpu_memory_bytes",
                           "co2e_g",
                           "logged_energy_j",
                           "threads_per_core",
                           "application",
                           "program"}) {
    columns.emplace_back(name, "");
  }
  return columns;
}

std::vector<std::string> names_of(const std::vector<Column>& columns) {
  std::vector<std::string> names;
  names.reserve(columns.size());
  for (const Column& column : columns) names.push_back(column.name);
  return names;
}

std::vector<Cell> cells_of(const std::vector<StoredValue>& values) {
  std::vector<Cell> cells;
  cells.reserve(values.size());
  for (const auto& [text, is_number] : values) {
    cells.push_back(text && is_number ? Cell::number(*text) : Cell(text));
  }
  return cells;
}

}  // namespace jobmeter
