#include "reconciler/figures/corrected_figures.h"

#include <algorithm>
#include <map>

#include "reconciler/figures/applications.h"
#include "reconciler/figures/diagnosis.h"
#include "reconciler/figures/history.h"
#include "reconciler/figures/memory_and_gpus.h"
#include "reconciler/figures/run_energy.h"
#include "reconciler/figures/run_hosts.h"
#include "reconciler/model/hosts.h"
#include "reconciler/model/resources.h"

namespace jobmeter {
namespace {

std::int64_t rounded_seconds(__int128 microseconds) {
  return static_cast<std::int64_t>((microseconds + 500'000) / 1'000'000);
}

// Every node of the run, with its records if it has any.
std::vector<RunNode> nodes_of_run(const Run& run, const Match& match) {
  const HostList hosts(run.hosts);
  std::vector<RunNode> nodes;
  for (const HostCores& host : hosts.all()) nodes.push_back({host.cores});
  std::map<std::string, std::size_t> unlisted;
  for (const SpooledRecord* spooled : match.records) {
    const std::string& host = spooled->record.host;
    std::optional<std::size_t> place = hosts.find(host);
    if (!place) place = unlisted.try_emplace(host, nodes.size()).first->second;
    if (place == nodes.size()) nodes.emplace_back();
    nodes[*place].records.push_back(&spooled->record);
  }
  if (hosts.all().empty()) {
    // Without a count from the log there may be more nodes than have reported.
    const bool counted = run.core_count && run.node_count;
    const auto count = counted ? static_cast<std::size_t>(*run.node_count) : nodes.size() + 1;
    nodes.resize(std::max(nodes.size(), count));
  }
  return nodes;
}

std::optional<std::string> main_program(const Match& match) {
  std::vector<const NodeRecord*> records;
  for (const SpooledRecord* spooled : match.records) {
    if (!spooled->record.programs.empty()) records.push_back(&spooled->record);
  }
  if (records.empty()) return std::nullopt;
  return std::move(programs_in(records).front().path);
}

bool much_higher(std::int64_t logged_s, std::int64_t measured_s) {
  return logged_s > measured_s + measured_s / 10 + 60;
}

void measure(const Run& run, const LogRules& rules, const std::vector<RunNode>& nodes,
             Figures& figures) {
  __int128 cpu_usec = 0;
  __int128 ambiguous_usec = 0;
  bool complete = true;
  for (const RunNode& node : nodes) {
    if (node.records.empty()) complete = false;
    if (!node.records.empty()) ++*figures.measured_node_count;
    for (const NodeRecord* record : node.records) {
      cpu_usec += record->cpu_usec;
      ambiguous_usec += record->ambiguous_usec.value_or(0);
      if (!record->gaps.empty() || is_running_total(*record)) complete = false;
      if (record->user != run.user) figures.flags |= kSuspect;
      if (tells_of_other_work(*record)) figures.flags |= kOtherWork;
    }
  }
  figures.measured_cput_s = rounded_seconds(cpu_usec);
  if (ambiguous_usec > 0) figures.ambiguous_cput_s = rounded_seconds(ambiguous_usec);
  // PBS rounds each counter of each task to the nearest second, so it can log more than was used.
  const std::int64_t rounding_s = complete ? 2 * run.core_count.value_or(1) : 0;
  if (figures.cput_s <= *figures.measured_cput_s + rounding_s ||
      (complete && rules.cput_may_be_too_high)) {
    figures.cput_s = figures.measured_cput_s;
    figures.cput_source = complete ? Evidence::kMeasured : Evidence::kPartial;
  } else if (much_higher(*figures.cput_s, *figures.measured_cput_s)) {
    figures.flags |= kLoggedHigher;
  }
}

std::optional<double> joules_in(const Run& run, const EnergyResource& resource) {
  constexpr double kMostJoules = 1e18;
  const double joules =
      parse_decimal(resource_in(run.used, resource.name).value_or("")).value_or(0) *
      resource.joules_each;
  return joules > 0 && joules < kMostJoules ? std::optional(joules) : std::nullopt;
}

// It held several nodes to its end, and yet the launcher that would have counted them never ran.
bool went_round_launcher(const Run& run) {
  return run.diagnosis == Diagnosis::kLauncherOnly && run.launched_steps == 0 &&
         (run.outcome == Outcome::kCompleted || run.outcome == Outcome::kTimeout);
}

std::optional<RunEnergy> energy_of_run(const Run& run, const Cluster& cluster,
                                       const std::vector<RunNode>& nodes) {
  if (const auto& resource = cluster.energy_resource) {
    if (const auto own_j = joules_in(run, *resource))
      return run_energy(nodes, run.exclusive, own_j, resource->name);
  }
  if (!run.logged_energy_j || !cluster.rules.energy_is_of_whole_nodes)
    return run_energy(nodes, run.exclusive, run.logged_energy_j, cluster.scheduler);
  const bool alone = had_nodes_alone(run, cluster.listed_hosts.get(), nodes);
  auto energy = run_energy(nodes, run.exclusive, alone ? run.logged_energy_j : std::nullopt,
                           cluster.scheduler);
  if (energy && energy->source == Evidence::kLogged) energy->sharing = "exclusive";
  return energy;
}

bool is_to_be_estimated(const Run& run, const Cluster& cluster) {
  if (remedy_for(run) == Remedy::kNone) return false;
  if (cluster.rules.estimates_need_evidence && !went_round_launcher(run)) return false;
  return !cluster.trust_log || !valid_logged_cput_s(run);
}

}  // namespace

bool tells_of_other_work(const NodeRecord& record) {
  return std::ranges::count(record.gaps, "ssh_from_other_job") > 0;
}

Figures figures_of(const Run& run, const Cluster& cluster, const Match& match) {
  Figures figures{.cput_s = valid_logged_cput_s(run),
                  .spread_s = spread_s_of(run.start_time, run.end_time)};
  if (figures.cput_s) figures.cput_source = Evidence::kLogged;
  if (match.has_stray_record) figures.flags |= kStrayRecord;
  if (match.has_stray_record || !match.records.empty()) figures.measured_node_count = 0;
  std::vector<RunNode> nodes;
  if (!match.records.empty()) {
    nodes = nodes_of_run(run, match);
    measure(run, cluster.rules, nodes, figures);
    add_gpu_use(nodes, figures);
    figures.program = main_program(match);
  } else if (is_to_be_estimated(run, cluster)) {
    figures.cput_s.reset();
    figures.cput_source = Evidence::kEstimated;
  }
  add_peak_memory(run, nodes, figures);
  add_needed_memory(run, cluster.rules, nodes, figures);
  figures.energy = energy_of_run(run, cluster, nodes);
  return figures;
}

void keep_estimate(const StoredRun& before, const Run& run, Figures& figures) {
  if (figures.cput_source != Evidence::kEstimated) return;
  const auto usage = [](const Run& of) {
    return std::tie(of.core_s, of.logged_cput_s, of.diagnosis, of.exit_status);
  };
  figures.estimate = usage(before.run) == usage(run) ? before.figures.estimate : std::nullopt;
  if (figures.estimate) figures.estimate = within_cores(*figures.estimate, run.core_s.value_or(0));
  figures.cput_s = figures.estimate ? std::optional(figures.estimate->cput_s) : std::nullopt;
}

}  // namespace jobmeter
