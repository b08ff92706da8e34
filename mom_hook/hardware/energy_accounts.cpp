#include "mom_hook/hardware/energy_accounts.h"

#include <algorithm>

#include "mom_hook/hardware/sharing.h"
#include "mom_hook/hardware/state.h"
#include "mom_hook/meters/gpu_names.h"
#include "mom_hook/meters/nvml.h"

namespace jobmeter::node {
namespace {

constexpr std::string_view kMeterChanged = "meter_changed";
constexpr std::string_view kMeterAveraged = "meter_averaged";
constexpr std::int64_t kLongestStandstillUsec = 60 * kMicro;
constexpr std::int64_t kShortestPowerUsec = 5 * kMicro;

std::string gpu_gap(std::string_view gap) { return std::string(kGpuGapPrefix).append(gap); }

std::int64_t scaled(std::int64_t amount, std::int64_t times, std::int64_t over) {
  return static_cast<std::int64_t>(__int128{amount} * times / over);
}

bool reads_power(const MeterReading& reading) {
  return !reading.channels.empty() && reading.channels.front().is_power;
}

// After one of these, the reading that showed it may itself be the wrong one.
bool discredits_reading(std::string_view gap) {
  return gap == kMeterReset || gap == kMeterNonsense;
}

void book_gpu(HardwareState& state, const std::string& gpu, const MeterReading& all) {
  MeterReading now = reading_of_gpu(all, gpu);
  MeterReading& baseline = state.node.gpu_baselines[gpu];
  if (now.began_usec < baseline.ended_usec) return;
  if (!now.failure.empty()) {
    baseline.failure = now.failure;
    return;
  }
  const bool has_baseline = !baseline.channels.empty();
  const MeteredEnergy energy =
      has_baseline ? energy_between(baseline, now) : MeteredEnergy{.gap = kMeterUnsampled};
  std::vector<EnergyAccount*> holders;
  for (auto& [key, run] : state.runs) {
    if (!run.gpus.contains(gpu)) continue;
    const bool was_in_step = !run.energy.gpus_in_step.insert(gpu).second;
    if (was_in_step && energy.gap.empty()) {
      holders.push_back(&run.energy);
    } else {
      run.energy.gaps.insert(gpu_gap(energy.gap.empty() ? kMeterUnsampled : energy.gap));
    }
  }
  for (EnergyAccount* holder : holders) {
    holder->gpu_uj += energy.microjoules / std::ssize(holders);
    holder->unshared_gpu_uj += energy.microjoules / std::ssize(holders);
  }
  baseline = std::move(now);
  if (discredits_reading(energy.gap)) {
    baseline.channels.clear();
    baseline.failure = energy.gap;
  }
}

struct Interval {
  MeteredEnergy energy;
  std::int64_t usec = 0;
  std::int64_t busy_usec = 0;
};

Interval interval_since_baseline(const NodeEnergy& node, const HardwareReading& reading) {
  const MeterReading& now = *reading.meter;
  if (!node.baseline) return {.energy = {.gap = kMeterUnsampled}};
  Interval interval{.energy = energy_between(*node.baseline, now),
                    .usec = now.ended_usec - node.baseline->ended_usec};
  if (node.busy_usec && reading.node_busy_usec) {
    interval.busy_usec = *reading.node_busy_usec - *node.busy_usec;
  }
  if (!reads_power(now) && now.channels == node.baseline->channels &&
      now.ended_usec - node.moved_at > kLongestStandstillUsec) {
    interval.energy.gap = kMeterStuck;
  }
  return interval;
}

void note_power(NodeHistory& node, const Interval& interval, bool had_no_runs) {
  if (interval.usec < kShortestPowerUsec || interval.energy.microjoules == 0) return;
  const std::int64_t microwatts = scaled(interval.energy.microjoules, kMicro, interval.usec);
  node.energy.latest_uw = microwatts;
  // A fiftieth of the CPUs, or a tenth of one, is what an idle node's daemons may use.
  const std::int64_t quiet_usec =
      interval.usec * std::max<std::int64_t>(node.facts.cpu_count, 5) / 50;
  if (!had_no_runs || interval.busy_usec > quiet_usec) return;
  const std::int64_t before = node.energy.learned_idle_uw.value_or(microwatts);
  node.energy.learned_idle_uw = before + (microwatts - before) / 4;
}

// The accounts that have a part in the interval. The others get a gap.
std::map<std::string, EnergyAccount*> accounts_in_step(HardwareState& state,
                                                       const MeterReading& now,
                                                       std::string_view gap) {
  std::map<std::string, EnergyAccount*> in_step;
  for (auto& [key, run] : state.runs) {
    EnergyAccount& account = run.energy;
    if (account.node_uj == 0) {
      account.meter = now.meter;
      account.scope = now.scope;
    }
    if (account.meter != now.meter || account.scope != now.scope) {
      account.gaps.emplace(kMeterChanged);
    } else if (!gap.empty()) {
      account.gaps.emplace(gap);
    } else if (!account.baseline_cpu_usec) {
      account.gaps.emplace(kMeterUnsampled);
    } else {
      in_step[key] = &account;
    }
  }
  return in_step;
}

void share_interval(HardwareState& state, const HardwareConfig& config, const MeterReading& now,
                    const Interval& interval, const CpuTimeByRun& cpu) {
  const auto accounts = accounts_in_step(state, now, interval.energy.gap);
  if (!interval.energy.gap.empty()) return;
  const bool includes_gpus = now.scope == kScopeNode || now.scope == kScopeModule;
  std::vector<Claim> claims;
  for (const auto& [key, account] : accounts) {
    const auto found = cpu.find(key);
    const std::int64_t cpu_usec = found == cpu.end() ? 0 : found->second;
    claims.push_back({.cpu_usec = std::max<std::int64_t>(cpu_usec - *account->baseline_cpu_usec, 0),
                      .gpu_uj = includes_gpus ? account->unshared_gpu_uj : 0});
  }
  NodeEnergy& node = state.node.energy;
  const std::int64_t metered_uj = interval.energy.microjoules;
  const auto idle_uw = config.idle_uw ? config.idle_uw : node.learned_idle_uw;
  const EnergySplit split = split_energy(
      metered_uj, scaled(idle_uw.value_or(0), interval.usec, kMicro), interval.busy_usec, claims);
  const std::int64_t rest_uj = split.idle_uj + split.unclaimed_uj;
  auto active_uj = split.active_uj.begin();
  for (const auto& [key, account] : accounts) {
    account->node_uj += metered_uj;
    account->metered_usec += interval.usec;
    if (idle_uw) account->idle_uj = account->idle_uj.value_or(0) + split.idle_uj;
    account->active_uj += *active_uj;
    account->whole_node_uj += *active_uj++ + rest_uj / std::ssize(accounts);
  }
  node.metered_uj += metered_uj;
  node.unattributed_uj += rest_uj;
}

void move_baselines(HardwareState& state, const HardwareReading& reading, const CpuTimeByRun& cpu) {
  NodeEnergy& node = state.node.energy;
  const MeterReading& now = *reading.meter;
  if (!node.baseline || node.baseline->channels != now.channels) node.moved_at = now.ended_usec;
  if (!reading.meter_was_spared) node.read_at = now.ended_usec;
  if (reads_power(now)) {
    node.latest_uw = 0;
    for (const Channel& channel : now.channels) *node.latest_uw += channel.value;
  }
  node.baseline = now;
  node.busy_usec = reading.node_busy_usec;
  node.settled_at = now.ended_usec;
  node.settled_idle = reading.is_sample && cpu.empty();
  for (auto& [key, run] : state.runs) {
    const auto found = cpu.find(key);
    if (found != cpu.end()) run.energy.baseline_cpu_usec = found->second;
    run.energy.unshared_gpu_uj = 0;
  }
}

void book_meter(HardwareState& state, const HardwareConfig& config, const HardwareReading& reading,
                const CpuTimes& cpu_times) {
  NodeEnergy& node = state.node.energy;
  const MeterReading& now = *reading.meter;
  if (now.began_usec < node.settled_at) return;
  if (reading.meter_is_chosen_anew) {
    state.node.meter_setting = config.meter;
    state.node.meter_chosen_at = now.ended_usec;
    if (now.meter != node.meter) node = {.meter = now.meter, .settled_at = node.settled_at};
  }
  if (now.meter != node.meter) return;
  node.failure = now.failure;
  if (!reading.meter_was_spared) {
    node.hung_at = now.failure == kMeterHung ? std::optional(now.ended_usec) : std::nullopt;
  }
  if (!now.failure.empty()) return;

  const CpuTimeByRun cpu = cpu_times();
  const Interval interval = interval_since_baseline(node, reading);
  const std::string_view gap = interval.energy.gap;
  share_interval(state, config, now, interval, cpu);
  if (gap.empty()) note_power(state.node, interval, node.settled_idle && state.runs.empty());
  move_baselines(state, reading, cpu);
  if (discredits_reading(gap)) node.baseline.reset();
  if (discredits_reading(gap) || gap == kMeterStuck) node.failure = gap;
}

// A trailing average shows half a window of the time before the run, and misses as much of its end.
// Within a few seconds, that is less than sampling loses anyway.
bool is_blurred(const NodeEnergy& node, const EnergyAccount& account) {
  constexpr std::int64_t kWindowsPerRun = 10;
  return node.baseline && std::ranges::any_of(node.baseline->channels, [&](const Channel& channel) {
           return channel.window_usec > kShortestPowerUsec &&
                  channel.window_usec * kWindowsPerRun > account.metered_usec;
         });
}

// What the latest readings leave in doubt. A later good one may yet make up for it.
std::set<std::string> open_gaps(const NodeHistory& node, const RunHistory& run) {
  std::set<std::string> gaps;
  // A hook reads power before the job has begun or after it has ended.
  const auto doubt = [&](const MeterReading& baseline, const std::string& failure) {
    return failure.empty() && !run.was_sampled && reads_power(baseline)
               ? std::string(kMeterUnsampled)
               : failure;
  };
  gaps.insert(doubt(node.energy.baseline.value_or(MeterReading()), node.energy.failure));
  for (const auto& [gpu, baseline] : node.gpu_baselines) {
    const std::string gap = doubt(baseline, baseline.failure);
    if (run.gpus.contains(gpu) && !gap.empty()) gaps.insert(gpu_gap(gap));
  }
  if (is_blurred(node.energy, run.energy)) gaps.emplace(kMeterAveraged);
  gaps.erase("");
  return gaps;
}

}  // namespace

void book_energy(HardwareState& state, const HardwareConfig& config, const HardwareReading& reading,
                 const CpuTimes& cpu_times) {
  for (const std::string& gpu : reading.gpus_asked) {
    if (has_own_meter(gpu)) book_gpu(state, gpu, reading.gpus);
  }
  if (!reading.gpus_asked.empty() && !reading.gpus_were_spared) {
    const bool hung = reading.gpus.failure == kMeterHung;
    state.node.gpus_hung_at = hung ? std::optional(reading.gpus.ended_usec) : std::nullopt;
  }
  if (reading.meter) {
    book_meter(state, config, reading, cpu_times);
  } else if (config.meter == "none" && !state.node.energy.meter.empty()) {
    accounts_in_step(state, {}, kMeterChanged);
    state.node.energy = {};
    state.node.meter_chosen_at.reset();
  }
}

void open_energy_account(const NodeHistory& node, RunHistory& run) {
  EnergyAccount& account = run.energy;
  if (!node.energy.failure.empty()) {
    account.gaps.insert(node.energy.failure);
  } else if (node.energy.baseline) {
    account.baseline_cpu_usec = 0;
  }
  for (const auto& [gpu, baseline] : node.gpu_baselines) {
    if (!run.gpus.contains(gpu)) continue;
    if (baseline.failure.empty()) {
      account.gpus_in_step.insert(gpu);
    } else {
      account.gaps.insert(gpu_gap(baseline.failure));
    }
  }
}

void describe_energy(const HardwareConfig& config, const NodeHistory& node, const RunHistory& run,
                     NodeHardware& figures) {
  const EnergyAccount& account = run.energy;
  // No working meter counts nothing, so a total of zero is not a measurement.
  if (account.node_uj > 0) {
    figures.meter = account.meter;
    figures.meter_scope = account.scope;
    figures.node_energy_uj = account.node_uj;
    figures.idle_energy_uj = account.idle_uj;
    figures.active_energy_uj = account.active_uj;
    figures.whole_node_energy_uj = account.whole_node_uj;
  }
  if (account.gpu_uj > 0) figures.gpu_energy_uj = account.gpu_uj;
  std::set<std::string> gaps = account.gaps;
  gaps.merge(open_gaps(node, run));
  if (config.nvml_library != "none") {
    if (std::ranges::any_of(run.gpus, is_unidentified_gpu)) gaps.insert(gpu_gap("unidentified"));
    if (std::ranges::any_of(run.gpus, is_gpu_slice)) gaps.insert(gpu_gap("slice"));
  }
  figures.energy_gaps.assign(gaps.begin(), gaps.end());
}

}  // namespace jobmeter::node
