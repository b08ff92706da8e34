// NVIDIA's GPUs. The library comes with the driver, so it is loaded when it is needed.

#include <dlfcn.h>

#include <limits>

#include "mom_hook/meters/meter.h"
#include "mom_hook/meters/sysfs.h"

namespace jobmeter::node {
namespace {

constexpr std::int64_t kGpuMaxWatts = 3000;
constexpr std::int64_t kMicroPerMilli = 1000;

template <typename... Arguments>
bool call_nvml(void* library, const char* name, Arguments... arguments) {
  const auto function = reinterpret_cast<int (*)(Arguments...)>(dlsym(library, name));
  return function != nullptr && function(arguments...) == 0;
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

std::optional<Channel> read_gpu(void* library, const std::string& gpu) {
  void* device = find_device(library, gpu);
  if (device == nullptr) return std::nullopt;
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

std::vector<Channel> read_gpus(const std::string& library_name, const std::set<std::string>& gpus) {
  void* library = dlopen(library_name.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (library == nullptr || !call_nvml(library, "nvmlInit_v2")) return {};
  std::vector<Channel> channels;
  for (const std::string& gpu : gpus) {
    // A MIG instance has no meter of its own, and its GPU's would count the neighbours' work.
    if (gpu.starts_with("MIG-")) continue;
    if (const auto channel = read_gpu(library, gpu)) channels.push_back(*channel);
  }
  call_nvml(library, "nvmlShutdown");
  return channels;
}

}  // namespace

Meter nvml_meter(const std::string& library, const std::set<std::string>& gpus) {
  return {"nvml", "gpu", [library, gpus] { return read_gpus(library, gpus); }};
}

}  // namespace jobmeter::node
