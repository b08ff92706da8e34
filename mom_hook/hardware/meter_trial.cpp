#include "mom_hook/hardware/meter_trial.h"

#include <algorithm>
#include <map>
#include <thread>

#include "mom_hook/hardware/cpu_load.h"
#include "mom_hook/hardware/observation.h"
#include "mom_hook/meters/gpu_names.h"
#include "mom_hook/meters/nvidia_cards.h"
#include "mom_hook/meters/nvml.h"

namespace jobmeter::node {
namespace {

class Mean {
 public:
  void add(std::optional<double> value) {
    sum_ += value.value_or(0);
    count_ += value ? 1 : 0;
  }
  std::optional<double> value() const {
    return count_ > 0 ? std::optional(sum_ / count_) : std::nullopt;
  }

 private:
  double sum_ = 0;
  int count_ = 0;
};

// The mean power over a series of readings, worked out as a job's energy is.
class MeanPower {
 public:
  void add(MeterReading now) {
    if (!now.failure.empty()) failure_ = now.failure;
    if (failure_.empty() && last_) {
      const MeteredEnergy energy = energy_between(*last_, now);
      failure_ = energy.gap;
      microjoules_ += energy.microjoules;
      usec_ += now.ended_usec - last_->ended_usec;
    }
    last_ = std::move(now);
  }
  std::string failure() const {
    return failure_.empty() && microjoules_ == 0 ? std::string(kMeterStuck) : failure_;
  }
  double watts() const { return static_cast<double>(microjoules_) / static_cast<double>(usec_); }

 private:
  std::optional<MeterReading> last_;
  std::string failure_;
  std::int64_t microjoules_ = 0;
  std::int64_t usec_ = 0;
};

class GpuWatch {
 public:
  explicit GpuWatch(const HardwareConfig& config) : library_(config.nvml_library) {
    if (library_ == "none") return;
    for (const NvidiaCard& card : read_nvidia_cards(config.proc_root)) listed_.push_back(card.name);
    for (const SmiCard& card : ask_nvidia_smi()) {
      listed_by_smi_.push_back(card.uuid);
      driver_ = card.driver;
    }
    for (const std::string& gpu : names()) cards_[gpu] = {};
  }

  void read() {
    if (cards_.empty()) return;
    const std::int64_t since_usec = read_at_ ? uptime_usec() - *read_at_ : 0;
    const MeterReading all =
        read_gpus(library_, {names().begin(), names().end()}, since_usec, kGpuDeadline);
    read_at_ = all.ended_usec;
    for (auto& [gpu, card] : cards_) note_reading(gpu, card, all);
    for (const SmiCard& said : listed_by_smi_.empty() ? std::vector<SmiCard>() : ask_nvidia_smi()) {
      if (cards_.contains(said.uuid)) cards_[said.uuid].smi.add(said.figures);
    }
  }

  void describe(MeterTrial& trial) const {
    trial.gpu_driver = driver_;
    if (listed_.size() > 1 && !listed_by_smi_.empty() &&
        std::ranges::all_of(listed_, is_gpu_uuid) && listed_.size() == listed_by_smi_.size()) {
      trial.gpu_orders_agree = listed_ == listed_by_smi_;
    }
    for (const std::string& gpu : names()) {
      const Card& card = cards_.at(gpu);
      TriedGpu tried{.model = card.model,
                     .failure = card.power.failure(),
                     .counts_energy = card.counts_energy,
                     .ours = card.ours.value(),
                     .nvidia_smi = card.smi.value()};
      if (tried.failure.empty()) tried.ours.watts = card.power.watts();
      trial.gpus.push_back(std::move(tried));
    }
  }

 private:
  struct MeanFigures {
    Mean watts, percent, mebibytes;

    void add(const GpuFigures& figures) {
      watts.add(figures.watts);
      percent.add(figures.percent);
      mebibytes.add(figures.mebibytes);
    }
    GpuFigures value() const { return {watts.value(), percent.value(), mebibytes.value()}; }
  };

  struct Card {
    std::string model;
    bool counts_energy = false;
    MeanPower power;
    MeanFigures ours, smi;
  };

  const std::vector<std::string>& names() const {
    return listed_by_smi_.empty() ? listed_ : listed_by_smi_;
  }

  static void note_reading(const std::string& gpu, Card& card, const MeterReading& all) {
    const MeterReading own = reading_of_gpu(all, gpu);
    if (own.failure.empty()) card.counts_energy = !own.channels[0].is_power;
    card.power.add(own);
    const auto use = all.gpu_use.find(gpu);
    if (use == all.gpu_use.end()) return;
    card.model = use->second.model;
    card.ours.percent.add(use->second.percent.whole);
    if (const auto bytes = use->second.bytes.whole)
      card.ours.mebibytes.add(static_cast<double>(*bytes) / (1 << 20));
  }

  std::string library_;
  std::vector<std::string> listed_;
  std::vector<std::string> listed_by_smi_;
  std::string driver_;
  std::map<std::string, Card> cards_;
  std::optional<std::int64_t> read_at_;
};

// Those that the config allows come first.
std::vector<Meter> all_meters(const HardwareConfig& config) {
  std::vector<Meter> meters = permitted_meters(config);
  for (const Meter& meter : find_meters(config.sysfs_root, config.ipmi_device)) {
    if (std::ranges::count(meters, meter.name, &Meter::name) == 0) meters.push_back(meter);
  }
  return meters;
}

// Reads them once a second, and calls `also` each time.
std::vector<MeanPower> watch_meters(const std::vector<Meter>& meters, std::chrono::seconds length,
                                    const std::function<void()>& also) {
  std::vector<MeanPower> powers(meters.size());
  const auto end = std::chrono::steady_clock::now() + length;
  for (bool is_first = true;; is_first = false) {
    const auto began = std::chrono::steady_clock::now();
    for (std::size_t i = 0; i < meters.size(); ++i)
      powers[i].add(read_meter(meters[i], kSampleDeadline));
    also();
    if (!is_first && began >= end) return powers;
    std::this_thread::sleep_until(began + std::chrono::seconds(1));
  }
}

void describe_meters(const HardwareConfig& config, const std::vector<Meter>& meters,
                     const std::vector<MeanPower>& before, const std::vector<MeanPower>& after,
                     MeterTrial& trial) {
  bool is_chosen = false;
  for (std::size_t i = 0; i < meters.size(); ++i) {
    TriedMeter tried{
        .name = meters[i].name,
        .scope = meters[i].scope,
        .failure = before[i].failure().empty() ? after[i].failure() : before[i].failure()};
    if (tried.failure.empty()) {
      tried.before_w = before[i].watts();
      tried.watts = after[i].watts();
    }
    const bool answers = tried.failure.empty() || tried.failure == kMeterStuck;
    tried.is_in_use = config.meter == "auto" ? !is_chosen && answers : config.meter == tried.name;
    is_chosen |= tried.is_in_use;
    trial.meters.push_back(std::move(tried));
  }
}

}  // namespace

MeterTrial try_meters(const HardwareConfig& config, std::chrono::seconds length, bool has_jobs) {
  const std::vector<Meter> meters = all_meters(config);
  const std::int64_t began_at = uptime_usec();
  const std::int64_t busy_before_usec = read_node_busy_usec(config).value_or(0);
  const auto before = watch_meters(meters, length / 3, [] {});
  const std::int64_t busy_usec = read_node_busy_usec(config).value_or(0) - busy_before_usec;
  // Jobs may run here that jobmeter does not know of. A few CPUs may be busy with daemons.
  const std::int64_t most_busy_cpus =
      std::max<std::int64_t>(read_node_facts(config).cpu_count / 10, 2);
  MeterTrial trial{.was_loaded =
                       !has_jobs && busy_usec <= most_busy_cpus * (uptime_usec() - began_at)};

  GpuWatch gpus(config);
  std::optional<CpuLoad> load;
  if (trial.was_loaded) load.emplace();
  std::this_thread::sleep_for(length / 5);  // For governors and BMCs to follow.
  std::map<std::string, Mean> mhz_by_source;
  const auto after = watch_meters(meters, length, [&] {
    gpus.read();
    for (const char* const& source : kFrequencySources) {
      for (const auto& [cpu, mhz] :
           read_frequencies(config, load ? load->cpus() : CpuSet(), {&source, 1}).mhz)
        mhz_by_source[source].add(mhz);
    }
  });
  if (load) trial.timed_mhz = load->stop();

  describe_meters(config, meters, before, after, trial);
  for (const char* source : kFrequencySources) {
    if (const auto mhz = mhz_by_source[source].value()) trial.frequencies.push_back({source, *mhz});
  }
  gpus.describe(trial);
  return trial;
}

}  // namespace jobmeter::node
