#include "reconciler/output/node_tables.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "parsers/text.h"
#include "reconciler/analysis/node_use.h"
#include "reconciler/analysis/run_notes.h"
#include "reconciler/figures/run_energy.h"
#include "reconciler/model/wording.h"
#include "reconciler/output/billing_cells.h"

namespace jobmeter {
namespace {

constexpr std::size_t kMostNodesListed = 16;
constexpr std::size_t kMostOutliers = 10;

Cell in_seconds(std::optional<std::int64_t> microseconds) {
  return microseconds ? Cell::decimal(static_cast<double>(*microseconds) / 1e6, 2) : Cell();
}

// What was seen in samples may be too little, which a tilde shows.
Cell marked_if_sampled(const std::optional<std::string>& text,
                       const std::optional<std::string>& source) {
  return text ? Cell((source == "sampled" ? "~" : "") + *text) : Cell();
}

Cell energy_on_node(const NodeRecord& record, std::int64_t cores, const CorrectedRun& corrected) {
  const auto energy = run_energy(std::vector<RunNode>{{cores, {&record}}}, corrected.run.exclusive,
                                 std::nullopt, "");
  if (!energy) return {};
  const bool is_bound = energy->source == Evidence::kPartial && !corrected.may_hold_other_work();
  return fmt::format("{}{} {}", is_bound ? ">" : "", format_joules(energy->joules),
                     energy->sharing);
}

// The first group of a UUID's digits is enough to tell a node's cards apart.
std::string short_gpu_name(std::string_view gpu) {
  constexpr std::size_t kUuidSize =
      std::string_view("GPU-12345678-1234-1234-1234-123456789012").size();
  return std::string(gpu.size() == kUuidSize ? gpu.substr(0, gpu.find('-', 4)) : gpu);
}

Cell gpus_cell(const std::optional<std::string>& gpus) {
  if (!gpus) return {};
  std::string names;
  for (const std::string_view gpu : split(*gpus, ","))
    names += (names.empty() ? "" : ",") + short_gpu_name(gpu);
  return names;
}

std::optional<std::string> bytes_if_known(std::optional<std::int64_t> count) {
  return count ? std::optional(format_bytes(*count)) : std::nullopt;
}

PageTable gpu_table(const std::vector<NodeUse>& nodes) {
  PageTable table{.columns = {"node", "GPU", "busy", "peak memory"}};
  for (const NodeUse& use : nodes) {
    for (const NodeRecord* record : use.records) {
      for (const OneGpu& gpu : record->hardware.each_gpu) {
        table.rows.push_back({record->host, short_gpu_name(gpu.gpu),
                              fraction_cell(busy_share(gpu, *record)),
                              bytes_if_known(gpu.peak_memory_bytes)});
      }
    }
  }
  return table;
}

bool has_hardware_to_show(const NodeRecord& record) {
  const NodeHardware& node = record.hardware;
  return node.cpu_mhz || node.cpus_allowed || node.cpus_used || node.gpus ||
         node.peak_memory_bytes || node.node_energy_uj;
}

PageTable cpu_table(const std::vector<NodeUse>& nodes) {
  PageTable table{{"node", "cores", "CPU s", "user s", "system s", "unclear s", "gaps"}};
  for (const NodeUse& node : nodes) {
    if (node.records.empty())
      table.rows.push_back({node.host, node.cores, {}, {}, {}, {}, "no record"});
    for (const NodeRecord* record : node.records) {
      table.rows.push_back(
          {record->host, node.cores, in_seconds(record->cpu_usec), in_seconds(record->user_usec),
           in_seconds(record->system_usec), in_seconds(record->ambiguous_usec),
           record->gaps.empty() ? "none" : fmt::format("{}", fmt::join(record->gaps, ", "))});
    }
  }
  return table;
}

PageTable hardware_table(const std::vector<NodeUse>& nodes, const CorrectedRun& corrected) {
  PageTable table{{"node", "MHz", "CPUs allowed", "CPUs used", "GPUs", "peak memory", "energy"}};
  const bool has_gpu_use = std::ranges::any_of(corrected.records, [](const NodeRecord& record) {
    return record.hardware.gpu_busy_usec.has_value();
  });
  if (has_gpu_use) table.columns.insert(table.columns.end(), {"GPU busy s", "GPU memory"});
  for (const NodeUse& use : nodes) {
    for (const NodeRecord* record : use.records) {
      const NodeHardware& node = record->hardware;
      table.rows.push_back(
          {record->host, node.cpu_mhz, node.cpus_allowed,
           marked_if_sampled(node.cpus_used, node.cpus_used_source), gpus_cell(node.gpus),
           marked_if_sampled(bytes_if_known(node.peak_memory_bytes), node.peak_memory_source),
           energy_on_node(*record, use.cores.value_or(0), corrected)});
      if (has_gpu_use)
        table.rows.back().insert(
            table.rows.back().end(),
            {in_seconds(node.gpu_busy_usec), bytes_if_known(node.peak_gpu_memory_bytes)});
      if (node.cpus_used_source == "sampled" || node.peak_memory_source == "sampled")
        table.footnote = "~ as seen in samples";
    }
  }
  return table;
}

// A figure by which a run's nodes are compared.
struct NodeMeasure {
  const char* name;
  int decimals;
  double odd_beyond;  // How far from the median an outlier is, as a share of the larger of the two.
  std::optional<double> (*of)(const NodeUse&);
};

template <std::optional<std::int64_t> NodeHardware::*Field, std::int64_t PerUnit>
std::optional<double> of_hardware(const NodeUse& node) {
  const auto value = node.records.empty() ? std::nullopt : node.records.back()->hardware.*Field;
  return value ? std::optional(static_cast<double>(*value) / PerUnit) : std::nullopt;
}

constexpr std::array<NodeMeasure, 4> kNodeMeasures = {
    {{"busy cores", 1, 0.25, [](const NodeUse& node) { return node.busy_cpus; }},
     {"MHz", 0, 0.15, of_hardware<&NodeHardware::cpu_mhz, 1>},
     {"peak memory, GiB", 1, 0.5, of_hardware<&NodeHardware::peak_memory_bytes, 1 << 30>},
     {"GPU busy s", 0, 0.25, of_hardware<&NodeHardware::gpu_busy_usec, 1'000'000>}}};

// Leaves only the outliers in `nodes`, the oddest first.
PageTable take_spread(std::vector<NodeUse>& nodes) {
  PageTable table{{"on each node", "nodes", "least", "median", "most"}};
  std::vector<std::pair<double, std::size_t>> oddness;
  oddness.reserve(nodes.size());
  for (const NodeUse& node : nodes) oddness.emplace_back(node.is_complete ? 0 : 1, oddness.size());
  for (const NodeMeasure& measure : kNodeMeasures) {
    std::vector<std::pair<double, std::size_t>> values;
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      if (const auto value = measure.of(nodes[i])) values.emplace_back(*value, i);
    }
    if (values.empty()) continue;
    std::ranges::sort(values);
    const double median = values[values.size() / 2].first;
    table.rows.push_back({measure.name, std::ssize(values),
                          Cell::decimal(values.front().first, measure.decimals),
                          Cell::decimal(median, measure.decimals),
                          Cell::decimal(values.back().first, measure.decimals)});
    for (const auto& [value, i] : values) {
      // Differences too small to show do not count.
      const double scale = std::max({value, median, std::pow(10.0, 1 - measure.decimals)});
      oddness[i].first =
          std::max(oddness[i].first, std::abs(value - median) / scale / measure.odd_beyond);
    }
  }
  std::erase_if(oddness, [](const auto& one) { return one.first < 1; });
  std::ranges::stable_sort(oddness, std::greater<>(), &std::pair<double, std::size_t>::first);
  const auto lacking = std::ranges::count(nodes, false, &NodeUse::is_complete);
  table.footnote = fmt::format(
      "{} Nodes with no record, or with gaps: {}. --format json has every node.",
      oddness.empty() ? "No node stands out."
                      : fmt::format("Nodes that stand out: {}{}.", oddness.size(),
                                    oddness.size() > kMostOutliers
                                        ? fmt::format(", of which {} follow", kMostOutliers)
                                        : ""),
      lacking);
  oddness.resize(std::min(oddness.size(), kMostOutliers));
  std::vector<NodeUse> outliers;
  outliers.reserve(oddness.size());
  for (const auto& [how_odd, i] : oddness) outliers.push_back(nodes[i]);
  nodes = std::move(outliers);
  return table;
}

}  // namespace

std::vector<PageTable> node_tables(const CorrectedRun& corrected) {
  std::vector<PageTable> tables;
  if (corrected.records.empty()) return tables;
  std::vector<NodeUse> nodes = node_uses(corrected);
  if (nodes.size() > kMostNodesListed) tables.push_back(take_spread(nodes));
  tables.push_back(cpu_table(nodes));
  if (std::ranges::any_of(corrected.records, has_hardware_to_show))
    tables.push_back(hardware_table(nodes, corrected));
  tables.push_back(gpu_table(nodes));
  std::erase_if(tables, [](const PageTable& table) { return table.rows.empty(); });
  return tables;
}

}  // namespace jobmeter
