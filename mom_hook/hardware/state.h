#pragma once

// What is remembered from one sample to the next. Members named `..._at` are microseconds of
// uptime.

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "mom_hook/hardware/node_facts.h"
#include "mom_hook/hardware/program_accounts.h"
#include "mom_hook/hardware/timeline.h"
#include "mom_hook/meters/reading.h"

namespace jobmeter::node {

struct NodeEnergy {
  std::string meter;                      // The one in use, if any.
  std::optional<MeterReading> baseline;   // Where the next interval begins.
  std::optional<std::int64_t> busy_usec;  // The node's CPU time at the baseline.
  std::string failure;                    // Of the latest reading.
  std::optional<std::int64_t> hung_at;
  std::int64_t settled_at = 0;  // The end of the last interval that was booked or dropped.
  bool settled_idle = false;    // Whether a sample that found no run open ended that interval.
  std::int64_t read_at = 0;     // When the meter last answered.
  std::int64_t moved_at = 0;    // When its counters last changed.
  std::optional<std::int64_t> learned_idle_uw;
  std::optional<std::int64_t> latest_uw;
  std::int64_t metered_uj = 0;
  std::int64_t unattributed_uj = 0;  // Idle, or no run's work.
};

// The frequency of steadily busy CPUs, over enough busy time to mean something.
struct FrequencyWindow {
  std::int64_t mhz = 0;
  std::int64_t ended_at = 0;
};

// 64 bits are enough for 10 GHz on 2,048 CPUs for over ten years.
struct FrequencySum {
  std::int64_t mhz_msec = 0;
  std::int64_t msec = 0;

  void add(std::int64_t mhz, std::int64_t busy_usec) {
    mhz_msec += mhz * (busy_usec / 1000);
    msec += busy_usec / 1000;
  }
  std::optional<std::int64_t> mean_mhz(std::int64_t min_busy_usec) const {
    if (msec == 0 || msec * 1000 < min_busy_usec) return std::nullopt;
    return (mhz_msec + msec / 2) / msec;
  }
};

struct NodeHistory {
  std::string boot_id;
  NodeFacts facts;
  std::optional<std::int64_t> facts_read_at;
  std::string meter_setting;  // The config's, when the meter was chosen.
  std::optional<std::int64_t> meter_chosen_at;
  NodeEnergy energy;
  std::int64_t open_runs = 0;
  std::set<std::string> gpus_held;
  std::map<std::string, MeterReading> gpu_baselines;  // `failure` is that of the latest reading.
  std::optional<std::int64_t> gpus_hung_at;
  std::optional<std::int64_t> throttle_events;
  FrequencySum open_window;
  std::vector<FrequencyWindow> windows;  // The latest few, oldest first.
};

struct EnergyAccount {
  std::string meter;
  std::string scope;
  // The run's CPU time at the node's baseline. Absent if it was not yet open then.
  std::optional<std::int64_t> baseline_cpu_usec;
  std::int64_t node_uj = 0;
  std::optional<std::int64_t> idle_uj;
  std::int64_t active_uj = 0;
  std::int64_t whole_node_uj = 0;
  std::int64_t gpu_uj = 0;
  std::int64_t unshared_gpu_uj = 0;    // Of gpu_uj, what came after the node's baseline.
  std::set<std::string> gpus_in_step;  // The run's GPUs that it had at their baselines.
  std::set<std::string> gaps;
  std::int64_t metered_usec = 0;
};

// How many samples had some figure, such as GPU use, and how much of the run they cover.
struct SampledTime {
  std::int64_t samples = 0;
  std::int64_t msec = 0;

  void add(std::int64_t stretch_msec) {
    ++samples;
    msec += stretch_msec;
  }
};

// A run's use of one GPU.
struct GpuHistory {
  std::int64_t busy_usec = 0;  // Within busy_seen.
  SampledTime busy_seen;
  std::int64_t peak_bytes = 0;
  SampledTime memory_seen;
  std::optional<std::int64_t> idle_msec;  // Up to the last sample, if that knew its use.
};

struct UsageHistory {
  std::optional<std::int64_t> opened_at;
  TimelineSums timeline;
  std::int64_t cpu_usec = 0;  // The run's counts where the timeline ends.
  std::int64_t node_uj = 0;
  std::int64_t metered_usec = 0;
  std::int64_t gpu_busy_usec = 0;  // Within gpu_busy_seen.
  SampledTime gpu_busy_seen;
  std::int64_t peak_gpu_bytes = 0;
  SampledTime gpu_memory_seen;
  std::set<std::string> gpu_models;
  std::map<std::string, GpuHistory> each_gpu;
  std::optional<std::int64_t> cpu_idle_msec;  // Up to the last sample.
};

struct RunHistory {
  std::optional<std::int64_t> limit_mhz;  // The lowest seen.
  std::optional<std::int64_t> power_limit_w;
  EnergyAccount energy;
  bool was_sampled = false;  // By the service, so while the job was running.
  std::int64_t sampled_at = 0;
  std::int64_t sampled_cpu_usec = 0;
  FrequencySum frequency;
  std::string frequency_source;
  std::optional<std::int64_t> throttle_events;
  std::string cpus_allowed;  // These four are lists such as "0-3,8".
  std::string cpus_inherited;
  std::string cpus_seen;
  std::string cpus_counted;
  std::set<std::string> gpus;
  std::optional<std::int64_t> counted_peak_bytes;
  std::optional<std::int64_t> sampled_peak_bytes;
  UsageHistory usage;
  ProgramAccounts programs;
};

struct HardwareState {
  NodeHistory node;
  std::map<std::string, RunHistory> runs;  // By key.
};

// A file that is absent, damaged or of a later format gives an empty state.
HardwareState load_hardware_state(const std::filesystem::path& file);
NodeHistory load_node_history(const std::filesystem::path& file);

// Replaces `file` in one step, so that it can be read without a lock.
void save_hardware_state(const std::filesystem::path& file, const HardwareState& state);

}  // namespace jobmeter::node
