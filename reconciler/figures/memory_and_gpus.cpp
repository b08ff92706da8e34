#include "reconciler/figures/memory_and_gpus.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "reconciler/figures/matching.h"

namespace jobmeter {
namespace {

// A node that opened a run twice has two records, one after the other.
std::optional<std::int64_t> peak_on(const RunNode& node,
                                    std::optional<std::int64_t> NodeHardware::*field) {
  std::optional<std::int64_t> peak;
  for (const NodeRecord* record : node.records) peak = std::max(peak, record->hardware.*field);
  return peak;
}

void add_to(std::optional<std::int64_t>& sum, std::int64_t more) {
  sum = std::min(sum.value_or(0), INT64_MAX - more) + more;
}

}  // namespace

void add_peak_memory(const Run& run, std::span<const RunNode> nodes, Figures& figures) {
  bool is_whole = true;
  bool is_sampled = false;
  for (const RunNode& node : nodes) {
    const auto peak = peak_on(node, &NodeHardware::peak_memory_bytes);
    if (peak) add_to(figures.peak_memory_bytes, *peak);
    is_whole = is_whole && peak;
    for (const NodeRecord* record : node.records) {
      is_whole = is_whole && record->gaps.empty() && !is_running_total(*record);
      is_sampled = is_sampled || record->hardware.peak_memory_source == "sampled";
    }
  }
  if (figures.peak_memory_bytes)
    figures.peak_memory_source = is_whole ? Evidence::kMeasured : Evidence::kPartial;
  // The scheduler's own polls may have caught a peak that our samples missed.
  const bool stands = figures.peak_memory_source == Evidence::kMeasured && !is_sampled;
  if (stands || run.logged_memory_bytes <= figures.peak_memory_bytes) return;
  figures.peak_memory_bytes = run.logged_memory_bytes;
  figures.peak_memory_source = Evidence::kLogged;
}

void add_needed_memory(const Run& run, const LogRules& rules, std::span<const RunNode> nodes,
                       Figures& figures) {
  if (run.outcome != Outcome::kCompleted || run.exclusive || !run.node_count) return;
  if (figures.peak_memory_source == Evidence::kMeasured) {
    std::int64_t fullest = 0;
    for (const RunNode& node : nodes)
      fullest = std::max(fullest, peak_on(node, &NodeHardware::peak_memory_bytes).value_or(0));
    figures.needed_memory_bytes = static_cast<std::int64_t>(
        std::min<__int128>(__int128{fullest} * *run.node_count, INT64_MAX));
  }
  // A log that missed CPU time, or may have missed whole ranks, has missed their memory too.
  const bool log_saw_all = figures.cput_source == Evidence::kLogged &&
                           run.diagnosis == Diagnosis::kOk && run.node_count == 1 &&
                           (run.core_count == 1 || !rules.memory_is_of_one_task);
  if (figures.peak_memory_source == Evidence::kLogged && log_saw_all)
    figures.needed_memory_bytes = figures.peak_memory_bytes;
}

void add_gpu_use(std::span<const RunNode> nodes, Figures& figures) {
  std::optional<std::int64_t> busy_usec;
  std::optional<std::int64_t> peak_bytes;
  bool knows_busy = true;
  bool knows_peak = true;
  std::set<std::string_view> models;
  for (const RunNode& node : nodes) {
    if (node.records.empty()) knows_busy = knows_peak = false;
    if (const auto peak = peak_on(node, &NodeHardware::peak_gpu_memory_bytes))
      add_to(peak_bytes, *peak);
    for (const NodeRecord* record : node.records) {
      const NodeHardware& hardware = record->hardware;
      if (hardware.gpu_busy_usec) add_to(busy_usec, *hardware.gpu_busy_usec);
      if (hardware.gpu_model) models.insert(*hardware.gpu_model);
      knows_busy = knows_busy && (hardware.gpu_busy_usec || !hardware.gpus);
      knows_peak = knows_peak && (hardware.peak_gpu_memory_bytes || !hardware.gpus);
    }
  }
  if (knows_busy && busy_usec)
    figures.gpu_busy_s = std::llround(static_cast<double>(*busy_usec) / 1e6);
  if (knows_peak) figures.peak_gpu_memory_bytes = peak_bytes;
  if (!models.empty()) figures.gpu_model = fmt::to_string(fmt::join(models, ","));
}

}  // namespace jobmeter
