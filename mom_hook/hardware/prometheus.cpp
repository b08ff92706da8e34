#include "mom_hook/hardware/prometheus.h"

#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>

#include "mom_hook/hardware/health.h"
#include "parsers/text.h"

namespace jobmeter::node {
namespace {

constexpr int kMillionths = -6;
constexpr int kMillions = 6;

std::string label(std::string_view name, std::string_view value) {
  std::string text = valid_utf8(value);
  boost::replace_all(text, "\\", "\\\\");
  boost::replace_all(text, "\"", "\\\"");
  boost::replace_all(text, "\n", "\\n");
  return fmt::format("{}=\"{}\"", name, text);
}

// The format wants all lines of a metric together, under one heading.
class Metrics {
 public:
  // The value is `number` times ten to the `exponent`.
  void add(const std::string& name, std::string_view help, const std::string& labels,
           std::optional<std::int64_t> number, int exponent = 0) {
    if (!number) return;
    std::string& text = by_name_[name];
    if (text.empty()) {
      text = fmt::format("# HELP jobmeter_{0} {1}\n# TYPE jobmeter_{0} {2}\n", name, help,
                         name.ends_with("_total") ? "counter" : "gauge");
    }
    text += "jobmeter_" + name + (labels.empty() ? "" : "{" + labels + "}");
    text += exponent == kMillionths ? fmt::format(" {}.{:06}\n", *number / kMicro, *number % kMicro)
                                    : fmt::format(" {}\n", *number * (exponent == 0 ? 1 : kMicro));
  }

  std::string text() const {
    std::string all;
    for (const auto& [name, text] : by_name_) all += text;
    return all;
  }

 private:
  std::map<std::string, std::string> by_name_;
};

void add_meter_metrics(Metrics& metrics, const HardwareConfig& config, const NodeEnergy& energy) {
  if (energy.meter.empty()) return;
  const std::string meter = label("meter", energy.meter);
  metrics.add("node_meter_up", "1 if the energy meter's latest reading was good.", meter,
              energy.failure.empty() ? 1 : 0);
  metrics.add("node_idle_watts", "Idle power, configured or learned.", meter,
              config.idle_uw ? config.idle_uw : energy.learned_idle_uw, kMillionths);
  metrics.add("node_power_watts", "Power at, or up to, the latest sample.", meter,
              energy.failure.empty() ? energy.latest_uw : std::nullopt, kMillionths);
  if (energy.metered_uj == 0) return;
  metrics.add("node_energy_joules_total", "Energy that the meter counted.", meter,
              energy.metered_uj, kMillionths);
  metrics.add("node_unattributed_energy_joules_total", "The part that was idle or no job's work.",
              meter, energy.unattributed_uj, kMillionths);
}

void add_speed_metrics(Metrics& metrics, const NodeHistory& node) {
  metrics.add("node_throttle_events_total", "Times that a core or package was slowed for heat.", "",
              node.throttle_events);
  metrics.add("node_power_limit_watts", "The node's or its processors' power limit.", "",
              node.facts.power_limit_w);
  const std::vector<std::int64_t> mhz = recent_busy_mhz(node, uptime_usec());
  if (mhz.empty()) return;
  metrics.add("node_busy_frequency_hertz", "Frequency of the CPUs that jobs keep busy.", "",
              mhz.back(), kMillions);
  const Health health = judge_health(node.facts, mhz).health;
  if (health == Health::kUnknown) return;
  metrics.add("node_slow", "0 if busy CPUs run well, 1 if slow, 2 if below their minimum.", "",
              static_cast<int>(health));
}

void add_job_metrics(Metrics& metrics, const NodeRecord& run) {
  const std::string job = label("job_id", run.job_id) + "," + label("user", run.user);
  const NodeHardware& hardware = run.hardware;
  metrics.add("job_cpu_seconds_total", "CPU time of the job on this node.", job, run.cpu_usec,
              kMillionths);
  metrics.add("job_active_energy_joules_total", "The job's share of the energy above idle.", job,
              hardware.active_energy_uj, kMillionths);
  metrics.add("job_gpu_energy_joules_total", "Energy of the GPUs that the job holds.", job,
              hardware.gpu_energy_uj, kMillionths);
  metrics.add("job_frequency_hertz", "The job's frequency so far, weighted by busy time.", job,
              hardware.cpu_mhz, kMillions);
  metrics.add("job_peak_memory_bytes", "The most memory that the job has held.", job,
              hardware.peak_memory_bytes);
  metrics.add("job_cpu_idle_seconds", "For how long the job has used next to no CPU here.", job,
              hardware.cpu_idle_s);
  metrics.add("job_gpu_idle_seconds", "For how long its idlest GPU here has done next to nothing.",
              job, hardware.gpu_idle_s);
}

}  // namespace

std::string prometheus_text(const HardwareConfig& config, const NodeHistory& node,
                            std::span<const NodeRecord> running) {
  // A series that repeats spoils the whole file, and a rerun may open before its last run closes.
  std::map<std::string, const NodeRecord*> latest;
  for (const NodeRecord& run : running) {
    const NodeRecord*& kept = latest[run.job_id];
    if (kept == nullptr || kept->opened_ms < run.opened_ms) kept = &run;
  }
  Metrics metrics;
  metrics.add("node_open_jobs", "Jobs that are being measured.", "", std::ssize(latest));
  add_meter_metrics(metrics, config, node.energy);
  add_speed_metrics(metrics, node);
  for (const auto& [job_id, run] : latest) add_job_metrics(metrics, *run);
  return metrics.text();
}

}  // namespace jobmeter::node
