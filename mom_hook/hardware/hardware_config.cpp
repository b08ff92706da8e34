#include "mom_hook/hardware/hardware_config.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <initializer_list>
#include <stdexcept>

#include "mom_hook/meters/meter.h"
#include "mom_hook/meters/sysfs.h"
#include "schema/node_hardware.h"

namespace jobmeter::node {
namespace {

constexpr std::int64_t kLargestSetting = 100'000;

struct Setting {
  std::string_view key;
  const std::string& value;

  [[noreturn]] void refuse(std::string_view expected) const {
    throw std::invalid_argument(fmt::format("{} is \"{}\", but must be {}", key, value, expected));
  }

  const std::string& one_of(std::initializer_list<std::string_view> choices) const {
    if (std::find(choices.begin(), choices.end(), value) == choices.end()) {
      refuse(fmt::format("one of {}", fmt::join(choices, ", ")));
    }
    return value;
  }

  std::int64_t millionths() const {
    char* end = nullptr;
    const double number = std::strtod(value.c_str(), &end);
    if (value.empty() || *end != '\0' || !(number >= 0 && number <= kLargestSetting)) {
      refuse(fmt::format("a number from 0 to {}, without a unit", kLargestSetting));
    }
    return std::llround(number * kMicro);
  }

  std::int64_t count() const {
    const std::int64_t number = sysfs::parse_number(value).value_or(0);
    if (number < 1 || number > kLargestSetting) {
      refuse(fmt::format("a whole number from 1 to {}", kLargestSetting));
    }
    return number;
  }

  // Hooks run in whatever directory the scheduler is in.
  const std::string& absolute_path() const {
    if (!value.starts_with('/')) refuse("an absolute path");
    return value;
  }
};

}  // namespace

void set_hardware_key(HardwareConfig& config, std::string_view key, const std::string& value) {
  const Setting setting{key, value};
  if (key == "meter") {
    config.meter = value.starts_with("hwmon:")
                       ? value
                       : setting.one_of({"auto", "none", "cray", "acpi", "dcmi", "rapl", "psys",
                                         "hwmon:CHIP"});
  } else if (key == "meter_scope") {
    config.meter_scope = setting.one_of({kScopeNode, kScopeModule, kScopeCpuMemory, kScopeCpu});
  } else if (key == "idle_watts") {
    config.idle_uw = setting.millionths();
  } else if (key == "slots") {
    config.slots = setting.count();
  } else if (key == "chassis") {
    if (!value.empty()) config.chassis = value;
  } else if (key == "ipmi_device") {
    config.ipmi_device = setting.absolute_path();
  } else if (key == "nvml_library") {
    config.nvml_library = value.find('/') == std::string::npos ? value : setting.absolute_path();
  } else if (key == "min_busy_seconds") {
    config.min_busy_usec = setting.millionths();
  } else if (key == "prometheus_file") {
    if (!value.empty()) config.prometheus_file = setting.absolute_path();
  } else {
    throw std::invalid_argument(fmt::format("there is no setting named {}", key));
  }
}

}  // namespace jobmeter::node
