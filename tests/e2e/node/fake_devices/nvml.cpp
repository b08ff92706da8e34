// Stands in for libnvidia-ml. Each GPU is a folder beside the library, named by its index or UUID,
// with a file `millijoules` or `milliwatts`.

#include <dlfcn.h>

#include <filesystem>
#include <fstream>
#include <string>

namespace {

constexpr int kNotSupported = 3;
constexpr int kNotFound = 6;

std::filesystem::path gpu_folder;

int find_gpu(const std::string& name, void** device) {
  Dl_info library{};
  dladdr(&gpu_folder, &library);
  gpu_folder = std::filesystem::path(library.dli_fname).parent_path() / name;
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
int nvmlInit_v2() { return 0; }
int nvmlShutdown() { return 0; }
int nvmlDeviceGetHandleByIndex_v2(unsigned int index, void** device) {
  return find_gpu(std::to_string(index), device);
}
int nvmlDeviceGetHandleByUUID(const char* uuid, void** device) { return find_gpu(uuid, device); }
int nvmlDeviceGetTotalEnergyConsumption(void* device, unsigned long long* millijoules) {
  return read_figure(device, "millijoules", millijoules);
}
int nvmlDeviceGetPowerUsage(void* device, unsigned int* milliwatts) {
  return read_figure(device, "milliwatts", milliwatts);
}
}
