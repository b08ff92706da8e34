#include "reconciler/output/waste_tables.h"

#include <fmt/format.h>

#include <algorithm>

#include "reconciler/output/billing_cells.h"
#include "reconciler/output/report_tables.h"

namespace jobmeter {
namespace {

std::vector<Cell> waste_cells(std::vector<Cell> row, const Usage& usage, const Currency& currency) {
  const WasteSums& waste = usage.waste;
  // That none was found says nothing of the runs that could not be judged.
  const auto idle = [](double seconds, std::int64_t unjudged) {
    return seconds == 0 && unjudged > 0 ? Cell() : hours_cell(seconds);
  };
  row.insert(row.end(), {usage.runs, waste.runs, idle(waste.idle_core_s, waste.unjudged_cores),
                         idle(waste.idle_gpu_s, waste.unjudged_gpus),
                         idle(waste.idle_memory_gb_s, waste.unjudged_memory),
                         cost_cell(waste.idle_cost, currency), waste.unjudged_cores,
                         waste.unjudged_gpus, waste.unjudged_memory});
  return row;
}

}  // namespace

ReportTable wasteful_runs_report(const WasteFinder& waste, const Currency& currency,
                                 bool with_clusters) {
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
                     {"idle_memory_gb_hours", "Idle GB h"},
                     {"idle_cost", "Idle cost"},
                     {"payer", ""},
                     {"cluster", with_clusters ? "Cluster" : ""}}};
  for (const WastefulRun& run : waste.worst()) {
    const std::optional<double> core_s = run.waste.occupied_core_s;
    const std::optional<double> cput_s = run.cput_s;
    table.rows.push_back(
        {job_id_in(run.run_key), run.run_key, run.user, run.job_name, run.core_count,
         Cell::duration(run.walltime_s), hours_cell(core_s), hours_cell(cput_s), run.cput_source,
         cput_s ? fraction_cell(ratio(*cput_s, static_cast<double>(run.waste.usable_core_s)))
                : Cell(),
         hours_cell(run.waste.idle_core_s), cost_cell(run.cost, currency), run.wasted(),
         hours_cell(run.waste.idle_gpu_s), hours_cell(idle_memory_gb_s(run.waste, run.walltime_s)),
         cost_cell(run.idle_cost, currency), run.payer, run.cluster});
  }
  return table;
}

ReportTable waste_sums_report(const UsageTable& usage, const Currency& currency) {
  const Usage total = usage.total();
  ReportTable table = table_by(usage.keys());
  table.columns.insert(
      table.columns.end(),
      {{"runs", "Runs"},
       {"wasteful_runs", "Wasteful"},
       {"idle_core_hours", "Idle core h"},
       {"idle_gpu_hours", "Idle GPU h"},
       {"idle_memory_gb_hours", "Idle GB h"},
       {"idle_cost", "Idle cost" + (total.waste.idle_cost ? " " + currency.code : "")},
       {"runs_cores_unjudged", "Cores unjudged"},
       {"runs_gpus_unjudged", total.waste.unjudged_gpus > 0 ? "GPUs unjudged" : ""},
       {"runs_memory_unjudged", total.waste.unjudged_memory > 0 ? "Memory unjudged" : ""}});
  std::vector<UsageRow> rows = ordered_rows(usage);
  std::ranges::stable_sort(rows, std::greater(), [](UsageRow row) {
    const WasteSums& waste = row->second.waste;
    return std::pair(waste.idle_cost.value_or(Cost()),
                     weight_of_waste(waste.idle_core_s, waste.idle_gpu_s, waste.idle_memory_gb_s));
  });
  for (const UsageRow row : rows) {
    if (row->second.waste.runs > 0)
      table.rows.push_back(waste_cells(key_cells(row->first, usage.keys()), row->second, currency));
  }
  table.total = waste_cells(total_cells("All runs", usage.keys()), total, currency);
  return table;
}

std::string waste_in_words(const WasteSums& sums, const WasteRule& rule, const Currency& currency) {
  return explain_waste(
      sums, rule,
      sums.idle_cost
          ? fmt::format("{} {}", cost_cell(sums.idle_cost, currency).value, currency.code)
          : "");
}

}  // namespace jobmeter
