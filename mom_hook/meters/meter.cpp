#include "mom_hook/meters/meter.h"

#include "schema/node_hardware.h"

namespace jobmeter::node {

std::vector<Meter> find_meters(const std::filesystem::path& sysfs,
                               const std::filesystem::path& ipmi_device) {
  std::vector<Meter> meters;
  // ACPI's meter and DCMI usually report the same sensor, and ACPI's is the quicker to ask, unless
  // it covers only part of the node. RAPL's psys comes last, since nobody can say what it covers.
  const auto acpi = find_acpi_meter(sysfs);
  const bool acpi_is_wide = acpi && acpi->scope == kScopeNode;
  for (const auto& meter :
       {find_cray_meter(sysfs), acpi_is_wide ? acpi : std::nullopt,
        find_dcmi_meter(sysfs, ipmi_device), acpi_is_wide ? std::nullopt : acpi,
        find_rapl_meter(sysfs), find_hwmon_meter(sysfs, "amd_energy"), find_psys_meter(sysfs)}) {
    if (meter) meters.push_back(*meter);
  }
  return meters;
}

}  // namespace jobmeter::node
