#include "reconciler/analysis/run_notes.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <vector>

#include "reconciler/analysis/slow_nodes.h"
#include "reconciler/figures/matching.h"
#include "reconciler/model/hosts.h"
#include "reconciler/model/units.h"
#include "reconciler/model/wording.h"
#include "schema/slow_frequency.h"

namespace jobmeter {
namespace {

constexpr std::int64_t kShortestJudgedS = 60;
constexpr double kIdleNodeCpus = 0.02;

std::string scope_in_words(const std::string& scope) {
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

struct NodeLoad {
  double cpus = 0;  // Busy, on average.
  bool is_complete = true;
};

// For each of `hosts` that has records.
std::map<std::size_t, NodeLoad> node_loads(const Run& run, const HostList& hosts,
                                           std::span<const NodeRecord> records) {
  std::map<std::size_t, NodeLoad> loads;
  for (const NodeRecord& record : records) {
    const auto place = hosts.find(record.host);
    if (!place) continue;
    NodeLoad& load = loads[*place];
    load.cpus += static_cast<double>(record.cpu_usec) / 1e6 / static_cast<double>(run.walltime_s);
    if (!record.gaps.empty() || is_running_total(record)) load.is_complete = false;
  }
  return loads;
}

}  // namespace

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
  std::string text =
      fmt::format("Energy: {}{} by the meter {}, which covers {}.", is_partial ? "at least " : "",
                  amount, energy->meter, scope_in_words(energy->scope));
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
      "them; to have it counted, {}.",
      words.name_job_in_ssh);
}

std::optional<std::string> explain_underuse(const Run& run, std::span<const NodeRecord> records) {
  if (run.walltime_s < kShortestJudgedS || (run.flags & kNodesReleased) != 0) return std::nullopt;
  const HostList hosts(run.hosts);
  double busy = 0;
  std::size_t complete = 0;
  std::vector<std::string> idle;
  for (const auto& [place, load] : node_loads(run, hosts, records)) {
    if (!load.is_complete) continue;
    ++complete;
    busy += load.cpus;
    if (load.cpus < kIdleNodeCpus) idle.emplace_back(hosts.all()[place].host);
  }
  const std::size_t nodes = hosts.all().size();
  if (!idle.empty() && idle.size() < complete) {
    return fmt::format(
        "The job held {} nodes but did next to nothing on {} of them ({}). Ask for fewer "
        "nodes, or check that the launcher starts processes on all of them.",
        nodes, idle.size(), first_few(idle));
  }
  const auto cores = static_cast<double>(run.core_count.value_or(0));
  const double logged = static_cast<double>(valid_logged_cput_s(run).value_or(0));
  busy = std::max(busy, logged / static_cast<double>(run.walltime_s));
  if (nodes == 0 || complete < nodes || busy >= cores / 2 || cores - busy < 1.5)
    return std::nullopt;
  return fmt::format(
      "The job held {} cores but kept {:.1f} busy on average. Ask for fewer, unless it "
      "needs them for memory or for GPUs.",
      *run.core_count, busy);
}

std::optional<std::string> explain_frequency(std::span<const NodeRecord> records) {
  MeanMhz mean;
  std::set<std::string> sources;
  std::vector<std::string> slow;
  for (const NodeRecord& record : records) {
    const NodeHardware& node = record.hardware;
    if (!node.cpu_mhz) continue;
    const SpeedSample sample{.opened_s = record.opened_ms / 1000,
                             .closed_s = record.closed_ms / 1000,
                             .cpu_usec = record.cpu_usec,
                             .mhz = *node.cpu_mhz,
                             .busy_usec = node.cpu_mhz_busy_usec.value_or(record.cpu_usec)};
    mean.add(sample);
    sources.insert(node.cpu_mhz_source.value_or("an unknown source"));
    if (is_below_minimum(sample.mhz, node.min_mhz) ||
        (is_steady(sample) &&
         is_far_below(sample.mhz, expected_mhz(node.base_mhz, node.limit_mhz)))) {
      slow.push_back(record.host);
    }
  }
  if (!mean.mhz()) return std::nullopt;
  std::string text = fmt::format("Frequency: {} MHz, weighted by busy time, sampled from {}.",
                                 *mean.mhz(), fmt::join(sources, ", "));
  if (slow.empty()) return text;
  return fmt::format("{} The CPUs of {} ran far below their proper speed; tell your administrator.",
                     text, first_few(slow));
}

}  // namespace jobmeter
