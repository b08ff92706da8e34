#include "reconciler/output/hardware_page.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <span>
#include <sstream>

#include "reconciler/analysis/run_notes.h"
#include "reconciler/figures/run_energy.h"
#include "reconciler/model/hosts.h"

namespace jobmeter {
namespace {

constexpr std::size_t kSlowRowsShown = 20;

// What was seen in samples may be too little, which a tilde shows.
Cell marked_if_sampled(const std::optional<std::string>& text,
                       const std::optional<std::string>& source) {
  return text ? Cell((source == "sampled" ? "~" : "") + *text) : Cell();
}

std::optional<std::string> in_binary_units(std::optional<std::int64_t> bytes) {
  if (!bytes) return std::nullopt;
  const double mebibytes = static_cast<double>(*bytes) / (1 << 20);
  return mebibytes < 1024 ? fmt::format("{:.0f} MiB", mebibytes)
                          : fmt::format("{:.1f} GiB", mebibytes / 1024);
}

Cell energy_on_node(const NodeRecord& record, std::int64_t cores, bool exclusive) {
  const auto energy =
      run_energy(std::vector<HeldNode>{{cores, {&record}}}, exclusive, std::nullopt, "");
  if (!energy) return {};
  return fmt::format("{}{} {}", energy->source == Evidence::kPartial ? ">" : "",
                     format_joules(energy->joules), energy->sharing);
}

bool has_hardware_to_show(const NodeRecord& record) {
  const NodeHardware& node = record.hardware;
  return node.cpu_mhz || node.cpus_allowed || node.cpus_used || node.gpus ||
         node.peak_memory_bytes || node.node_energy_uj;
}

// The tasks of an array are compared by their slowest node.
ArrayTask task_of(const CorrectedRun& corrected) {
  const Run& run = corrected.run;
  ArrayTask task{.job_id = run.job_id,
                 .host = run.hosts.substr(0, run.hosts.find('*')),
                 .walltime_s = run.walltime_s,
                 .succeeded = run.ended_by == EndedBy::kEnd && run.exit_status == 0};
  const HostList hosts(run.hosts);
  for (const NodeRecord& record : corrected.records) {
    const auto mhz = record.hardware.cpu_mhz;
    if (!mhz || (task.mhz && task.mhz <= mhz)) continue;
    task.mhz = mhz;
    if (const auto place = hosts.find(record.host)) task.host = hosts.all()[*place].host;
  }
  return task;
}

template <typename Row>
std::span<const Row> first_rows(const std::vector<Row>& rows) {
  return std::span(rows).first(std::min(rows.size(), kSlowRowsShown));
}

}  // namespace

std::string hardware_table(const CorrectedRun& corrected) {
  if (std::ranges::none_of(corrected.records, has_hardware_to_show)) return "";
  const HostList hosts(corrected.run.hosts);
  std::multimap<std::size_t, const NodeRecord*> by_place;
  for (const NodeRecord& record : corrected.records) {
    by_place.emplace(hosts.find(record.host).value_or(hosts.all().size()), &record);
  }
  std::ostringstream table;
  Listing listing(table, Format::kTable,
                  {"node", "MHz", "CPUs allowed", "CPUs used", "GPUs", "peak memory", "energy"});
  bool any_sampled = false;
  for (const auto& [place, record] : by_place) {
    const NodeHardware& node = record->hardware;
    const std::int64_t cores = place < hosts.all().size() ? hosts.all()[place].cores : 0;
    listing.add(
        {record->host, node.cpu_mhz, node.cpus_allowed,
         marked_if_sampled(node.cpus_used, node.cpus_used_source), node.gpus,
         marked_if_sampled(in_binary_units(node.peak_memory_bytes), node.peak_memory_source),
         energy_on_node(*record, cores, corrected.run.exclusive)});
    any_sampled |= node.cpus_used_source == "sampled" || node.peak_memory_source == "sampled";
  }
  listing.finish();
  if (any_sampled) table << "~ as seen in samples\n";
  return table.str();
}

std::vector<std::string> hardware_notes(const CorrectedRun& corrected) {
  std::vector<std::string> notes;
  for (const auto& note :
       {explain_energy(corrected.energy, corrected.records, corrected.words),
        explain_frequency(corrected.records), explain_underuse(corrected.run, corrected.records)}) {
    if (note) notes.push_back(*note);
  }
  return notes;
}

std::optional<ArrayTimes> compare_array(const std::vector<CorrectedRun>& runs) {
  std::vector<ArrayTask> tasks;
  tasks.reserve(runs.size());
  for (const CorrectedRun& corrected : runs) tasks.push_back(task_of(corrected));
  return compare_tasks(tasks);
}

std::string slow_task_tables(const ArrayTimes& times) {
  std::ostringstream out;
  Listing tasks(out, Format::kTable, {"slowest task", "node", "walltime", "x usual", "MHz"});
  for (const ArrayTask& task : first_rows(times.slow)) {
    const auto usual_s = static_cast<double>(std::max<std::int64_t>(times.median_s, 1));
    tasks.add({task.job_id, task.host, Cell::duration(task.walltime_s),
               Cell::decimal(static_cast<double>(task.walltime_s) / usual_s, 1), task.mhz});
  }
  tasks.finish();
  out << '\n';
  Listing hosts(out, Format::kTable, {"node", "slow tasks", "quick tasks"});
  for (const HostOfSlowTasks& host : first_rows(times.hosts)) {
    hosts.add({host.host, host.slow, host.tasks - host.slow});
  }
  hosts.finish();
  return out.str();
}

}  // namespace jobmeter
