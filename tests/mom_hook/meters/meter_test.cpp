#include "mom_hook/meters/meter.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "support/temp_dir.h"

namespace jobmeter::node {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

std::vector<std::int64_t> values_of(const std::optional<Meter>& meter) {
  std::vector<std::int64_t> values;
  for (const Channel& channel : meter.value().read()) values.push_back(channel.value);
  return values;
}

class CapturedMeters : public testing::Test {
 protected:
  void SetUp() override {
    if (!exists(shared_data_dir() / "sensors")) GTEST_SKIP() << "no captured sensor trees here";
  }

  static std::filesystem::path tree(const char* name) {
    return shared_data_dir() / "sensors" / name / "sys";
  }
};

TEST_F(CapturedMeters, TwoPackagesAndTheirMemoryCountOnceEach) {
  const auto meter = find_rapl_meter(tree("rapl-intel-2s-dram"));
  EXPECT_THAT(values_of(meter), ElementsAre(258218293244, 130570505826, 24468409791, 64930394974));
  EXPECT_EQ(meter->scope, "cpu_memory");
  EXPECT_EQ(meter->read().front().range_uj, 262143328850);
  EXPECT_EQ(meter->read().back().range_uj, 65712999613);
}

TEST_F(CapturedMeters, CoresAndTheMmioZoneAreWithinThePackage) {
  for (const char* name : {"rapl-intel-client", "rapl-mmio-duplicate"}) {
    const auto meter = find_rapl_meter(tree(name));
    EXPECT_THAT(values_of(meter), ElementsAre(240422366267)) << name;
    EXPECT_EQ(meter->scope, "cpu");
  }
}

TEST_F(CapturedMeters, AmdDiesAreOneCounter) {
  EXPECT_THAT(values_of(find_rapl_meter(tree("rapl-amd-mirrored-dies"))), ElementsAre(10360237493));
}

TEST_F(CapturedMeters, PowerLimitsAddUpUnlessTheyMeanNone) {
  EXPECT_THAT(values_of(find_rapl_meter(tree("rapl-intel-2s-limits"))),
              ElementsAre(23712361659, 22464335801));
  EXPECT_EQ(rapl_power_limit_watts(tree("rapl-intel-2s-limits")), 170);
  EXPECT_EQ(rapl_power_limit_watts(tree("rapl-intel-client")), std::nullopt);
  EXPECT_EQ(cray_power_cap_watts(tree("cray-pm-counters")), std::nullopt);
}

TEST_F(CapturedMeters, CrayCountsTheNodeWithoutItsParts) {
  const auto meter = find_cray_meter(tree("cray-pm-counters"));
  EXPECT_THAT(values_of(meter), ElementsAre(1360621494 * kMicro));
  EXPECT_EQ(meter->scope, "node");
}

TEST_F(CapturedMeters, AnUnknownHwmonChipIsReadOnlyWhenNamed) {
  EXPECT_THAT(find_meters(tree("hwmon-socket"), ""), IsEmpty());
  const auto meter = find_hwmon_meter(tree("hwmon-socket"), "socket");
  EXPECT_THAT(values_of(meter), ElementsAre(22323000000, 9509000000));
  EXPECT_EQ(meter->scope, "unknown");
}

class WrittenMeters : public testing::Test {
 protected:
  void zone(const std::string& id, const char* name, std::int64_t energy) const {
    const std::string directory = "class/powercap/intel-rapl:" + id;
    sys_.write(directory + "/name", name);
    sys_.write(directory + "/energy_uj", std::to_string(energy));
    sys_.write(directory + "/max_energy_range_uj", "65532610987\n");
  }

  void acpi(const std::string& chip, const char* about, std::int64_t watts) const {
    sys_.write("class/hwmon/" + chip + "/name", "power_meter\n");
    sys_.write("class/hwmon/" + chip + "/power1_oem_info", about);
    sys_.write("class/hwmon/" + chip + "/power1_average", std::to_string(watts * kMicro));
  }

  std::vector<std::string> names() const {
    std::vector<std::string> found;
    for (const Meter& meter : find_meters(sys_.path(), sys_.path() / "no-device")) {
      found.push_back(meter.name);
    }
    return found;
  }

  TempDir sys_;
};

TEST_F(WrittenMeters, TheWidestComesFirst) {
  EXPECT_THAT(names(), IsEmpty());
  zone("0", "package-0", 1);
  zone("1", "psys", 2);
  acpi("hwmon0/device", "", 300);
  sys_.write("class/ipmi/ipmi0/dev", "");
  sys_.write("cray/pm_counters/energy", "5 J");
  EXPECT_THAT(names(), ElementsAre("cray", "acpi", "dcmi", "rapl", "psys"));
  EXPECT_THAT(values_of(find_rapl_meter(sys_.path())), ElementsAre(1));
  EXPECT_THAT(values_of(find_psys_meter(sys_.path())), ElementsAre(2));
  EXPECT_THAT(values_of(find_cray_meter(sys_.path())), ElementsAre(5 * kMicro));
}

TEST_F(WrittenMeters, IntelDiesCountApartEvenWhenTheyReadAlike) {
  zone("0", "package-0-die-0", 1000);
  zone("1", "package-0-die-1", 1001);
  sys_.write("class/powercap/intel-rapl:1/constraint_0_power_limit_uw", "200000000");
  EXPECT_THAT(values_of(find_rapl_meter(sys_.path())), ElementsAre(1000, 1001));
}

TEST_F(WrittenMeters, AmdDiesAreOneCounterAcrossAWrap) {
  zone("0", "package-0-die-0", 65532610000);
  zone("1", "package-0-die-1", 5);
  zone("2", "package-1-die-0", 7);
  EXPECT_THAT(values_of(find_rapl_meter(sys_.path())), ElementsAre(65532610000, 7));
}

TEST_F(WrittenMeters, OneBadZoneSpoilsTheReading) {
  zone("0", "package-0", 1);
  zone("1", "package-1", 2);
  for (const char* nonsense : {"", "-1", "12abc", "65532610988", "99999999999999999999"}) {
    sys_.write("class/powercap/intel-rapl:1/energy_uj", nonsense);
    EXPECT_THAT(values_of(find_rapl_meter(sys_.path())), IsEmpty()) << nonsense;
  }
}

TEST_F(WrittenMeters, GraceCountsItsModulesAndNotTheirRails) {
  acpi("hwmon0", "Grace Power Socket 0", 90);
  acpi("hwmon1", "CPU Power Socket 0", 60);
  acpi("hwmon2", "SysIO Power Socket 0", 1);
  EXPECT_THAT(values_of(find_acpi_meter(sys_.path())), ElementsAre(90 * kMicro));
  acpi("hwmon3", "Module Power Socket 0", 400);
  acpi("hwmon4", "Module Power Socket 1", 410);
  EXPECT_THAT(values_of(find_acpi_meter(sys_.path())), ElementsAre(400 * kMicro, 410 * kMicro));
  EXPECT_EQ(find_acpi_meter(sys_.path())->scope, "module");
  sys_.write("class/ipmi/ipmi0/dev", "");
  EXPECT_THAT(names(), ElementsAre("dcmi", "acpi"));
}

TEST_F(WrittenMeters, AmdEnergyCountsSocketsAndNotCores) {
  sys_.write("class/hwmon/hwmon1/name", "amd_energy\n");
  sys_.write("class/hwmon/hwmon1/energy1_label", "Ecore000\n");
  sys_.write("class/hwmon/hwmon1/energy1_input", "10\n");
  sys_.write("class/hwmon/hwmon1/energy2_label", "Esocket0\n");
  sys_.write("class/hwmon/hwmon1/energy2_input", "700\n");
  EXPECT_THAT(values_of(find_meters(sys_.path(), "").at(0)), ElementsAre(700));
}

}  // namespace
}  // namespace jobmeter::node
