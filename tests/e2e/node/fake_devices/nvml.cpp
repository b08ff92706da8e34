// Stands in for libnvidia-ml. Each GPU is a folder beside the library, named by its minor number or
// UUID, with a file `millijoules` or `milliwatts`. The file `start_ms` makes the library slow.
// Its use is in `percent` (now), `samples` (the driver's recent percents), `bytes`, `name`, and
// `processes`, which has a line "PID PERCENT BYTES" for each. `mig` has 1 for a split card.
// Without its file, a call is refused.

#include <dlfcn.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

namespace {

constexpr int kNotSupported = 3;
constexpr int kNotFound = 6;

std::filesystem::path gpu_folder;

std::filesystem::path own_folder() {
  Dl_info library{};
  dladdr(&gpu_folder, &library);
  return std::filesystem::path(library.dli_fname).parent_path();
}

// As in a devices cgroup, indexes count only the GPUs that are there.
std::vector<std::string> minor_numbers() {
  std::vector<std::string> found;
  for (int minor = 0; minor < 8; ++minor) {
    if (exists(own_folder() / std::to_string(minor))) found.push_back(std::to_string(minor));
  }
  return found;
}

int find_gpu(const std::string& name, void** device) {
  gpu_folder = own_folder() / name;
  *device = &gpu_folder;
  return exists(gpu_folder) ? 0 : kNotFound;
}

template <typename Number>
int read_figure(void* device, const char* name, Number* number) {
  std::ifstream file(*static_cast<std::filesystem::path*>(device) / name);
  return file >> *number ? 0 : kNotSupported;
}

std::ifstream open_file(void* device, const char* name) {
  return std::ifstream(*static_cast<std::filesystem::path*>(device) / name);
}

struct Sample {
  unsigned long long time_usec;
  union {
    double real;
    unsigned int percent;
  };
};

struct ProcessSample {
  unsigned int pid;
  unsigned long long time_usec;
  unsigned int percent, memory, encoder, decoder;
};

struct Process {
  unsigned int pid;
  unsigned long long bytes;
};

}  // namespace

extern "C" {
int nvmlInit_v2() {
  unsigned int start_ms = 0;
  std::ifstream(own_folder() / "start_ms") >> start_ms;
  return usleep(start_ms * 1000);
}
int nvmlShutdown() { return 0; }
int nvmlDeviceGetCount_v2(unsigned int* count) {
  *count = minor_numbers().size();
  return 0;
}
int nvmlDeviceGetHandleByIndex_v2(unsigned int index, void** device) {
  return index < minor_numbers().size() ? find_gpu(minor_numbers()[index], device) : kNotFound;
}
int nvmlDeviceGetHandleByUUID(const char* uuid, void** device) { return find_gpu(uuid, device); }
int nvmlDeviceGetMinorNumber(void* device, unsigned int* minor) {
  *minor = std::stoul(static_cast<std::filesystem::path*>(device)->filename());
  return 0;
}
int nvmlDeviceGetPersistenceMode(void* device, int* mode) {
  return read_figure(device, "persistent", mode);
}
int nvmlDeviceGetMigMode(void* device, unsigned int* current, unsigned int* /*pending*/) {
  return read_figure(device, "mig", current);
}
int nvmlDeviceGetTotalEnergyConsumption(void* device, unsigned long long* millijoules) {
  return read_figure(device, "millijoules", millijoules);
}
int nvmlDeviceGetPowerUsage(void* device, unsigned int* milliwatts) {
  return read_figure(device, "milliwatts", milliwatts);
}
int nvmlDeviceGetName(void* device, char* name, unsigned int length) {
  std::string text;
  if (!std::getline(open_file(device, "name"), text)) return kNotSupported;
  std::snprintf(name, length, "%s", text.c_str());
  return 0;
}
int nvmlDeviceGetUtilizationRates(void* device, unsigned int* rates) {
  return read_figure(device, "percent", rates);
}
int nvmlDeviceGetSamples(void* device, int kind, unsigned long long since_usec, int* type,
                         unsigned int* count, Sample* samples) {
  std::ifstream file = open_file(device, "samples");
  if (!file || kind != 1) return kNotSupported;
  *type = 1;
  for (*count = 0; file >> samples[*count].percent; ++*count)
    samples[*count].time_usec = since_usec + 1;
  return *count > 0 ? 0 : kNotFound;
}
int nvmlDeviceGetMemoryInfo(void* device, unsigned long long* total_free_used) {
  return read_figure(device, "bytes", &total_free_used[2]);
}
int nvmlDeviceGetProcessUtilization(void* device, ProcessSample* samples, unsigned int* count,
                                    unsigned long long /*since_usec*/) {
  std::ifstream file = open_file(device, "processes");
  if (!file) return kNotSupported;
  *count = 0;
  ProcessSample sample{};
  for (unsigned long long bytes = 0; file >> sample.pid >> sample.percent >> bytes;) {
    if (sample.percent > 0) samples[(*count)++] = sample;
  }
  return *count > 0 ? 0 : kNotFound;
}
int nvmlDeviceGetComputeRunningProcesses(void* device, unsigned int* count, Process* processes) {
  std::ifstream file = open_file(device, "processes");
  if (!file) return kNotSupported;
  *count = 0;
  Process process{};
  for (unsigned int percent = 0; file >> process.pid >> percent >> process.bytes;) {
    processes[(*count)++] = process;
  }
  return 0;
}
int nvmlDeviceGetGraphicsRunningProcesses(void* /*device*/, unsigned int* count,
                                          Process* /*processes*/) {
  *count = 0;
  return 0;
}
}
