// The file has two lines of JSON: the node's state, which a hook reads before it takes the lock,
// and the runs'. Members are stored under their own names, so renaming one changes the format.

#include "mom_hook/hardware/state.h"

#include <fstream>
#include <nlohmann/json.hpp>

#include "mom_hook/system/files.h"

namespace jobmeter::node {
namespace {

constexpr int kHardwareStateFormat = 1;

// What has its initial value is left out, and what is absent keeps it. So members can be added.
template <typename T>
void store_member(nlohmann::json& object, const char* name, const T& value) {
  if constexpr (requires { value.has_value(); }) {
    if (value) object[name] = *value;
  } else if constexpr (requires { value.empty(); }) {
    if (!value.empty()) object[name] = value;
  } else if constexpr (std::is_arithmetic_v<T>) {
    if (value != T{}) object[name] = value;
  } else {
    object[name] = value;
  }
}

template <typename T>
void load_member(const nlohmann::json& object, const char* name, T& value) {
  const auto found = object.find(name);
  if (found == object.end()) return;
  if constexpr (requires { value.has_value(); }) {
    found->get_to(value.emplace());
  } else {
    found->get_to(value);
  }
}

}  // namespace

#define JOBMETER_STORE_MEMBER(member) store_member(object, #member, value.member);
#define JOBMETER_LOAD_MEMBER(member) load_member(object, #member, value.member);
#define JOBMETER_STORED(Type, ...)                                                \
  void to_json(nlohmann::json& object, const Type& value) {                       \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(JOBMETER_STORE_MEMBER, __VA_ARGS__)) \
  }                                                                               \
  void from_json(const nlohmann::json& object,                                    \
                 Type& value) { /* NOLINT(bugprone-macro-parentheses) */          \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(JOBMETER_LOAD_MEMBER, __VA_ARGS__))  \
  }

JOBMETER_STORED(Channel, name, is_power, value, range_uj, max_watts, window_usec)
JOBMETER_STORED(MeterReading, meter, scope, began_usec, ended_usec, channels, failure)
JOBMETER_STORED(NodeFacts, cpu_count, cpu_model, chassis, min_mhz, base_mhz, limit_mhz,
                power_limit_w, core_leaders)
JOBMETER_STORED(NodeEnergy, meter, baseline, busy_usec, failure, hung_at, settled_at, settled_idle,
                read_at, moved_at, learned_idle_uw, latest_uw, metered_uj, unattributed_uj)
JOBMETER_STORED(FrequencyWindow, mhz, ended_at)
JOBMETER_STORED(FrequencySum, mhz_msec, msec)
JOBMETER_STORED(NodeHistory, boot_id, facts, facts_read_at, meter_setting, meter_chosen_at, energy,
                open_runs, gpus_held, gpu_baselines, gpus_hung_at, throttle_events, open_window,
                windows)
JOBMETER_STORED(EnergyAccount, meter, scope, baseline_cpu_usec, node_uj, idle_uj, active_uj,
                whole_node_uj, gpu_uj, unshared_gpu_uj, gpus_in_step, gaps, metered_usec)
JOBMETER_STORED(SeriesSums, msec, amount)
JOBMETER_STORED(TimelineSums, step_s, length_msec, cpu_percent, memory_mib, gpu_percent, power_w,
                cpu_mhz)
JOBMETER_STORED(SampledTime, samples, msec)
JOBMETER_STORED(GpuHistory, busy_usec, busy_seen, peak_bytes, memory_seen, idle_msec)
JOBMETER_STORED(ProgramAccounts, usec_by_path, listed_ticks, pids, start_ticks, cpu_usec)
JOBMETER_STORED(UsageHistory, opened_at, timeline, cpu_usec, node_uj, metered_usec, gpu_busy_usec,
                gpu_busy_seen, peak_gpu_bytes, gpu_memory_seen, gpu_models, each_gpu, cpu_idle_msec)
JOBMETER_STORED(RunHistory, limit_mhz, power_limit_w, energy, was_sampled, sampled_at,
                sampled_cpu_usec, frequency, frequency_source, throttle_events, cpus_allowed,
                cpus_inherited, cpus_seen, cpus_counted, gpus, counted_peak_bytes,
                sampled_peak_bytes, usage, programs)

namespace {

HardwareState load_state_lines(const std::filesystem::path& file, bool with_runs) {
  std::ifstream stream(file);
  std::string line;
  if (!std::getline(stream, line)) return {};
  try {
    const auto head = nlohmann::json::parse(line);
    if (head.at("v") != kHardwareStateFormat) return {};
    HardwareState state{.node = head.at("node").get<NodeHistory>()};
    if (with_runs && std::getline(stream, line)) nlohmann::json::parse(line).get_to(state.runs);
    return state;
  } catch (const nlohmann::json::exception&) {
    return {};
  }
}

std::string as_state_line(const nlohmann::json& value) {
  return value.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
}

}  // namespace

HardwareState load_hardware_state(const std::filesystem::path& file) {
  return load_state_lines(file, true);
}

NodeHistory load_node_history(const std::filesystem::path& file) {
  return load_state_lines(file, false).node;
}

void save_hardware_state(const std::filesystem::path& file, const HardwareState& state) {
  replace_file(file,
               as_state_line({{"v", kHardwareStateFormat}, {"node", state.node}}) +
                   as_state_line(state.runs),
               Sync::kNo);
}

}  // namespace jobmeter::node
