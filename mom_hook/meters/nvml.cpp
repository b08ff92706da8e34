#include "mom_hook/meters/nvml.h"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <limits>
#include <map>
#include <vector>

#include "mom_hook/meters/gpu_names.h"
#include "mom_hook/meters/sysfs.h"

namespace jobmeter::node {
namespace {

constexpr std::int64_t kGpuMaxWatts = 3000;
constexpr std::int64_t kMicroPerMilli = 1000;
constexpr int kNvmlNotFound = 6;
constexpr int kNvmlNoSuchFunction = 13;
constexpr unsigned int kMostNvmlEntries = 1024;
// More than any GPU has, and less than the value that stands for "not available".
constexpr unsigned long long kMostGpuBytes = 1ULL << 50;

// These are laid out as the library expects them.
struct NvmlRates {
  unsigned int gpu, memory;
};
struct NvmlSample {
  unsigned long long time_usec;
  unsigned int value, rest_of_union;
};
struct NvmlProcessSample {
  unsigned int pid;
  unsigned long long time_usec;
  unsigned int gpu, memory, encoder, decoder;
};
struct NvmlProcess {
  unsigned int pid;
  unsigned long long bytes;
};
struct NvmlMemory {
  unsigned long long total, free, used;
};
struct NvmlMemoryV2 {
  unsigned int version;
  unsigned long long total, reserved, free, used;
};

template <typename... Arguments>
int nvml_status(void* library, const char* name, Arguments... arguments) {
  const auto function = reinterpret_cast<int (*)(Arguments...)>(dlsym(library, name));
  return function != nullptr ? function(arguments...) : kNvmlNoSuchFunction;
}

template <typename... Arguments>
bool call_nvml(void* library, const char* name, Arguments... arguments) {
  return nvml_status(library, name, arguments...) == 0;
}

// NVML's indexes count only the GPUs that this process may open, so they differ inside a devices
// cgroup. Minor numbers, which are what schedulers give, do not.
void* find_device(void* library, const std::string& gpu) {
  void* device = nullptr;
  const auto wanted = sysfs::parse_number(gpu);
  if (!wanted)
    return call_nvml(library, "nvmlDeviceGetHandleByUUID", gpu.c_str(), &device) ? device : nullptr;
  unsigned int count = 0;
  call_nvml(library, "nvmlDeviceGetCount_v2", &count);
  for (unsigned int index = 0; index < count; ++index) {
    unsigned int minor = 0;
    if (call_nvml(library, "nvmlDeviceGetHandleByIndex_v2", index, &device) &&
        call_nvml(library, "nvmlDeviceGetMinorNumber", device, &minor) && minor == *wanted) {
      return device;
    }
  }
  return nullptr;
}

// Without persistence mode the driver lets go of a GPU that nobody uses, and its count starts anew.
bool keeps_its_count(void* library, void* device) {
  int persistent = 1;
  call_nvml(library, "nvmlDeviceGetPersistenceMode", device, &persistent);
  return persistent != 0;
}

std::optional<Channel> read_gpu_energy(void* library, void* device, const std::string& gpu) {
  Channel channel{.name = gpu, .max_watts = kGpuMaxWatts};
  unsigned long long millijoules = 0;
  if (keeps_its_count(library, device) &&
      call_nvml(library, "nvmlDeviceGetTotalEnergyConsumption", device, &millijoules)) {
    if (millijoules > std::numeric_limits<std::int64_t>::max() / kMicroPerMilli)
      return std::nullopt;
    channel.value = static_cast<std::int64_t>(millijoules) * kMicroPerMilli;
    return channel;
  }
  unsigned int milliwatts = 0;  // GPUs before Volta count no energy.
  if (!call_nvml(library, "nvmlDeviceGetPowerUsage", device, &milliwatts)) return std::nullopt;
  channel.is_power = true;
  channel.value = milliwatts * kMicroPerMilli;
  return channel;
}

// Rounded up, so that a GPU that did anything does not pass for unused.
std::optional<std::int64_t> mean_percent(const std::vector<unsigned int>& percents) {
  std::int64_t sum = 0;
  for (const unsigned int percent : percents) {
    if (percent > 100) return std::nullopt;
    sum += percent;
  }
  if (percents.empty()) return std::nullopt;
  return (sum + std::ssize(percents) - 1) / std::ssize(percents);
}

// The driver keeps some seconds of its own samples. Its current rate covers one second at most.
std::optional<std::int64_t> read_gpu_percent(void* library, void* device,
                                             unsigned long long since_usec) {
  constexpr int kUtilizationSamples = 1;
  constexpr int kUnsignedInt = 1;
  std::vector<NvmlSample> samples(kMostNvmlEntries);
  unsigned int count = kMostNvmlEntries;
  int type = 0;
  std::vector<unsigned int> percents;
  if (call_nvml(library, "nvmlDeviceGetSamples", device, kUtilizationSamples, since_usec, &type,
                &count, samples.data()) &&
      type == kUnsignedInt) {
    samples.resize(std::min(count, kMostNvmlEntries));
    for (const NvmlSample& sample : samples) {
      if (sample.time_usec > since_usec) percents.push_back(sample.value);
    }
  }
  NvmlRates rates{};
  if (percents.empty() && call_nvml(library, "nvmlDeviceGetUtilizationRates", device, &rates)) {
    percents.push_back(rates.gpu);
  }
  return mean_percent(percents);
}

std::optional<std::map<pid_t, std::int64_t>> read_percent_by_process(
    void* library, void* device, unsigned long long since_usec) {
  std::vector<NvmlProcessSample> samples(kMostNvmlEntries);
  unsigned int count = kMostNvmlEntries;
  const int status = nvml_status(library, "nvmlDeviceGetProcessUtilization", device, samples.data(),
                                 &count, since_usec);
  if (status != 0 && status != kNvmlNotFound) return std::nullopt;
  samples.resize(status == 0 ? std::min(count, kMostNvmlEntries) : 0);
  std::map<pid_t, std::vector<unsigned int>> percents;
  for (const auto& sample : samples) percents[static_cast<pid_t>(sample.pid)].push_back(sample.gpu);
  std::map<pid_t, std::int64_t> means;
  for (const auto& [process, own] : percents) {
    const auto mean = mean_percent(own);
    if (!mean) return std::nullopt;
    means[process] = *mean;
  }
  return means;
}

// The older call counts what the driver sets aside for itself too.
std::optional<std::int64_t> read_gpu_bytes(void* library, void* device) {
  NvmlMemoryV2 memory{.version = sizeof(NvmlMemoryV2) | (2U << 24)};
  if (!call_nvml(library, "nvmlDeviceGetMemoryInfo_v2", device, &memory)) {
    NvmlMemory older{};
    if (!call_nvml(library, "nvmlDeviceGetMemoryInfo", device, &older)) return std::nullopt;
    memory.used = older.used;
  }
  if (memory.used > kMostGpuBytes) return std::nullopt;
  return static_cast<std::int64_t>(memory.used);
}

// The calls without a version are the ones whose layout is the same in every driver.
std::optional<std::map<pid_t, std::int64_t>> read_bytes_by_process(void* library, void* device) {
  std::map<pid_t, std::int64_t> bytes;
  for (const char* call :
       {"nvmlDeviceGetComputeRunningProcesses", "nvmlDeviceGetGraphicsRunningProcesses"}) {
    std::vector<NvmlProcess> processes(kMostNvmlEntries);
    unsigned int count = kMostNvmlEntries;
    if (!call_nvml(library, call, device, &count, processes.data())) return std::nullopt;
    processes.resize(std::min(count, kMostNvmlEntries));
    for (const NvmlProcess& process : processes) {
      if (process.bytes > kMostGpuBytes) return std::nullopt;
      bytes[static_cast<pid_t>(process.pid)] = static_cast<std::int64_t>(process.bytes);
    }
  }
  return bytes;
}

std::string read_gpu_model(void* library, void* device) {
  constexpr unsigned int kLongestName = 96;
  std::array<char, kLongestName + 1> name{};
  return call_nvml(library, "nvmlDeviceGetName", device, name.data(), kLongestName) ? name.data()
                                                                                    : "";
}

// Jobs get the slices of such a card, so its own figures are no one job's.
bool is_split(void* library, void* device) {
  unsigned int current = 0;
  unsigned int pending = 0;
  return call_nvml(library, "nvmlDeviceGetMigMode", device, &current, &pending) && current != 0;
}

GpuUse read_slice_use(void* library, void* device) {
  GpuUse use{.model = read_gpu_model(library, device),
             .bytes = {.by_process = read_bytes_by_process(library, device)}};
  // A slice such as "1c.3g.20gb" is one of several that have those 20 GB together.
  const bool shares_memory = use.model.find("c.", use.model.find("MIG ")) != std::string::npos;
  if (!shares_memory) use.bytes.whole = read_gpu_bytes(library, device);
  return use;
}

GpuUse read_gpu_use(void* library, void* device, std::int64_t usec) {
  const auto now = std::chrono::duration_cast<std::chrono::microseconds>(
      std::chrono::system_clock::now().time_since_epoch());
  const auto since_usec = static_cast<unsigned long long>(now.count() - usec);
  return {.model = read_gpu_model(library, device),
          .percent = {.whole = read_gpu_percent(library, device, since_usec),
                      .by_process = read_percent_by_process(library, device, since_usec)},
          .bytes = {.whole = read_gpu_bytes(library, device),
                    .by_process = read_bytes_by_process(library, device)}};
}

}  // namespace

MeterReading read_gpus(const std::string& library, const std::set<std::string>& gpus,
                       std::optional<std::int64_t> use_usec, std::chrono::milliseconds deadline) {
  const auto read = [&](GpuUseByName& use) {
    std::vector<Channel> channels;
    void* nvml = dlopen(library.c_str(), RTLD_LAZY | RTLD_LOCAL);
    if (nvml == nullptr || !call_nvml(nvml, "nvmlInit_v2")) return channels;
    for (const std::string& gpu : gpus) {
      void* device = find_device(nvml, gpu);
      if (device == nullptr) continue;
      if (is_gpu_slice(gpu)) {
        if (use_usec) use[gpu] = read_slice_use(nvml, device);
      } else if (!is_split(nvml, device)) {
        if (const auto channel = read_gpu_energy(nvml, device, gpu)) channels.push_back(*channel);
        if (use_usec) use[gpu] = read_gpu_use(nvml, device, *use_usec);
      }
    }
    call_nvml(nvml, "nvmlShutdown");
    return channels;
  };
  return read_meter(kNvmlMeter, "gpu", read, deadline);
}

MeterReading reading_of_gpu(MeterReading all, const std::string& gpu) {
  std::erase_if(all.channels, [&](const Channel& channel) { return channel.name != gpu; });
  if (all.channels.empty() && all.failure.empty()) all.failure = kMeterUnreadable;
  return all;
}

}  // namespace jobmeter::node
