// Stands in for libnvidia-ml. Each GPU is a folder beside the library, named by its minor number or
// UUID, with a file `millijoules` or `milliwatts`. The file `start_ms` makes the library slow.

#include <dlfcn.h>
#include <unistd.h>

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
int nvmlDeviceGetTotalEnergyConsumption(void* device, unsigned long long* millijoules) {
  return read_figure(device, "millijoules", millijoules);
}
int nvmlDeviceGetPowerUsage(void* device, unsigned int* milliwatts) {
  return read_figure(device, "milliwatts", milliwatts);
}
}
