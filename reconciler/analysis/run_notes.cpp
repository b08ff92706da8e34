#include "reconciler/analysis/run_notes.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <vector>

#include "reconciler/analysis/slow_nodes.h"
#include "reconciler/figures/corrected_figures.h"
#include "reconciler/model/units.h"
#include "schema/slow_frequency.h"

namespace jobmeter {
namespace {

SpeedSample speed_sample_of(const NodeRecord& record) {
  return {.opened_s = record.opened_ms / 1000,
          .closed_s = record.closed_ms / 1000,
          .cpu_usec = record.cpu_usec,
          .mhz = record.hardware.cpu_mhz.value(),
          .busy_usec = record.hardware.cpu_mhz_busy_usec.value_or(record.cpu_usec)};
}

}  // namespace

std::string meter_scope_in_words(const std::string& scope) {
  const std::map<std::string_view, std::string_view> words = {
      {kScopeNode, "the whole node"},
      {kScopeModule, "the CPU, memory and GPU modules only"},
      {kScopePlatform, "what the vendor counts as the platform"},
      {kScopeCpuMemory, "CPU and memory only"},
      {kScopeCpu, "the CPU only"},
      {kScopeUnknown, "an unknown part of the node"},
      {"gpu", "the GPUs only"},
      {"cpu+gpu", "CPU and GPUs only"},
      {"cpu_memory+gpu", "CPU, memory and GPUs only"}};
  const auto found = words.find(scope);
  return found != words.end() ? std::string(found->second) : "different parts (" + scope + ")";
}

std::string format_joules(double joules) {
  if (joules < 1e4) return fmt::format("{:.0f} J", joules);
  return joules < 1e6 ? fmt::format("{:.1f} kJ", joules / 1e3)
                      : fmt::format("{:.1f} MJ", joules / 1e6);
}

std::optional<std::string> explain_energy(const std::optional<RunEnergy>& energy,
                                          std::span<const NodeRecord> records,
                                          const SchedulerWords& words) {
  std::set<std::string> gaps;
  bool knows_idle = true;
  for (const NodeRecord& record : records) {
    gaps.insert(record.hardware.energy_gaps.begin(), record.hardware.energy_gaps.end());
    if (record.hardware.node_energy_uj && !record.hardware.idle_energy_uj) knows_idle = false;
  }
  if (!energy && gaps.empty()) return std::nullopt;
  if (!energy) return fmt::format("Energy: unknown ({}).", fmt::join(gaps, ", "));
  std::string amount = format_joules(energy->joules);
  const double kwh = energy->joules / kJoulesPerKwh;
  if (kwh >= 0.001) amount += fmt::format(" ({:.3f} kWh)", kwh);
  if (energy->source == Evidence::kLogged) {
    return fmt::format("Energy: {}, {}.", amount, words.logged_energy);
  }
  const bool is_partial = energy->source == Evidence::kPartial;
  const bool is_bound = is_partial && std::ranges::none_of(records, tells_of_other_work);
  std::string text =
      fmt::format("Energy: {}{} by the meter {}, which covers {}.", is_bound ? "at least " : "",
                  amount, energy->meter, meter_scope_in_words(energy->scope));
  if (energy->sharing == "exclusive") {
    text += " The job had what was metered to itself.";
  } else {
    text += knows_idle
                ? " This is an estimated share: by CPU time, and of idle power by cores held."
                : " This is an estimated share, by CPU time alone: idle power was not yet known.";
  }
  if (is_partial) {
    text += gaps.empty() ? " Not every node has a complete record with a figure."
                         : fmt::format(" The count has gaps: {}.", fmt::join(gaps, ", "));
  }
  return text;
}

std::optional<std::string> explain_doubtful_work(std::span<const NodeRecord> records,
                                                 const SchedulerWords& words) {
  const auto has = [&](const char* gap) {
    return std::ranges::any_of(records, [&](const NodeRecord& record) {
      return std::ranges::count(record.gaps, gap) > 0;
    });
  };
  if (std::ranges::any_of(records, tells_of_other_work)) {
    return "Another of your jobs ran a command over ssh on one of this job's nodes, and that work "
           "may be counted here; have each job ask for every node that it uses.";
  }
  if (has("ssh_to_other_host")) {
    return "The job ran a command over ssh on a host that it did not hold, which is not counted "
           "for it; ask for every node that the job uses.";
  }
  if (has("work_outside_job")) {
    return "You also ran something outside the job on one of its nodes, which is not counted; if "
           "it was this job's work, sent over a shared ssh connection, give ssh -o "
           "ControlPath=none.";
  }
  const auto is_in_doubt = [](const NodeRecord& record) { return record.ambiguous_usec > 0; };
  if (!has("ambiguous_ssh") && std::ranges::none_of(records, is_in_doubt)) return std::nullopt;
  return fmt::format(
      "Some work ran over ssh on a node where you had several jobs, and is counted for none of "
      "them; to have it counted, give ssh -o ControlPath=none and {}.",
      words.name_job_in_ssh);
}

std::optional<std::string> explain_frequency(std::span<const NodeRecord> records) {
  MeanMhz mean;
  std::set<std::string> sources;
  for (const NodeRecord& record : records) {
    if (!record.hardware.cpu_mhz) continue;
    mean.add(speed_sample_of(record));
    sources.insert(record.hardware.cpu_mhz_source.value_or("an unknown source"));
  }
  if (!mean.mhz()) return std::nullopt;
  return fmt::format("Frequency: {} MHz, weighted by busy time, sampled from {}.", *mean.mhz(),
                     fmt::join(sources, ", "));
}

bool ran_slowly(const NodeRecord& record) {
  const NodeHardware& node = record.hardware;
  if (!node.cpu_mhz) return false;
  const SpeedSample sample = speed_sample_of(record);
  return is_below_minimum(sample.mhz, node.min_mhz) ||
         (is_steady(sample) &&
          is_far_below(sample.mhz, expected_mhz(node.base_mhz, node.limit_mhz)));
}

}  // namespace jobmeter
