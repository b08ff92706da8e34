#include "mom_hook/hardware/monitor.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "mom_hook/hardware/check.h"
#include "mom_hook/hardware/state.h"
#include "mom_hook/meters/sysfs.h"
#include "support/temp_dir.h"

namespace jobmeter::node {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Not;

class Monitor : public testing::Test {
 protected:
  void rapl(std::int64_t joules) const {
    root_.write("sys/class/powercap/intel-rapl:0/name", "package-0");
    root_.write("sys/class/powercap/intel-rapl:0/max_energy_range_uj", "262143328850");
    root_.write("sys/class/powercap/intel-rapl:0/energy_uj", std::to_string(joules * kMicro));
  }
  void cray(const std::string& text) const { root_.write("sys/cray/pm_counters/energy", text); }

  HardwareMonitor monitor() const { return {config_, root_.path()}; }
  static CpuTimeByRun one_run() { return {{"a", 0}}; }

  // With a sample's deadline, which a busy test machine does not miss.
  void open() const { monitor().open(monitor().read_for_sample({}), "a", one_run); }
  NodeHardware close() const {
    return monitor().close(monitor().read_for_sample({}), "a", one_run).hardware;
  }

  TempDir root_;
  HardwareConfig config_{.sysfs_root = root_.path() / "sys"};
};

TEST_F(Monitor, NoMeterGivesNoEnergyAndNoGap) {
  open();
  const NodeHardware figures = close();
  EXPECT_FALSE(figures.meter || figures.node_energy_uj || figures.active_energy_uj);
  EXPECT_THAT(figures.energy_gaps, testing::IsEmpty());
  EXPECT_GT(figures.node_slots, 0);
}

TEST_F(Monitor, TheWidestMeterThatAnswersIsChosenAndKept) {
  rapl(100);
  cray("broken");
  open();
  rapl(150);
  cray("900 J");
  const NodeHardware figures = close();
  EXPECT_EQ(figures.meter, "rapl");
  EXPECT_EQ(figures.node_energy_uj, 50 * kMicro);
}

TEST_F(Monitor, ARunningTotalDoesNotPassForTheWhole) {
  rapl(100);
  open();
  rapl(150);
  const NodeHardware total =
      monitor().sample(monitor().read_for_sample({}), one_run).at("a").hardware;
  EXPECT_EQ(total.node_energy_uj, 50 * kMicro);
  EXPECT_THAT(total.energy_gaps, testing::ElementsAre("unfinished"));
  EXPECT_THAT(close().energy_gaps, testing::IsEmpty());
}

TEST_F(Monitor, AWiderMeterIsTakenUpOnceTheNodeIsEmpty) {
  rapl(100);
  const auto sample = [&] {
    monitor().sample(monitor().read_for_sample({}), [] { return CpuTimeByRun(); });
  };
  sample();
  cray("900 J");
  const auto file = root_.path() / kHardwareStateFile;
  HardwareState state = load_hardware_state(file);
  *state.node.meter_chosen_at -= 601 * kMicro;
  save_hardware_state(file, state);
  sample();
  EXPECT_EQ(load_node_history(file).energy.meter, "cray");
}

TEST_F(Monitor, TheConfigNamesTheMeterSlotsAndChassis) {
  set_hardware_key(config_, "meter", "rapl");
  set_hardware_key(config_, "slots", "24");
  set_hardware_key(config_, "chassis", "rack 3");
  rapl(100);
  cray("100 J");
  open();
  rapl(150);
  cray("900 J");
  const NodeHardware figures = close();
  EXPECT_EQ(figures.meter, "rapl");
  EXPECT_EQ(figures.node_slots, 24);
  EXPECT_EQ(figures.chassis, "rack 3");
}

TEST_F(Monitor, ANamedMeterThatIsMissingIsAGap) {
  set_hardware_key(config_, "meter", "cray");
  rapl(100);
  open();
  rapl(150);
  const NodeHardware figures = close();
  EXPECT_EQ(figures.node_energy_uj, std::nullopt);
  EXPECT_THAT(figures.energy_gaps, Contains("meter_unreadable"));
}

TEST_F(Monitor, ADamagedStateFileGivesAGap) {
  rapl(100);
  for (const char* damage :
       {"", "{\"v\":1,\"node\":{\"boot", "{\"v\":1,\"node\":{\"energy\":{\"meter\":3}}}"}) {
    open();
    root_.write(kHardwareStateFile, damage);
    const NodeHardware figures = close();
    EXPECT_EQ(figures.node_energy_uj, std::nullopt) << damage;
    EXPECT_THAT(figures.energy_gaps, Contains("meter_unsampled")) << damage;
  }
}

TEST_F(Monitor, MetricsKeepNamesAsTextAndLeaveOutWhatIsUnknown) {
  set_hardware_key(config_, "prometheus_file", root_.path() / "jobmeter.prom");
  rapl(100);
  open();
  rapl(150);
  close();
  const NodeRecord earlier{.job_id = "7[1].srv", .user = "x", .opened_ms = 1, .cpu_usec = 9};
  NodeRecord run{.job_id = "7[1].srv", .user = "a\"\\\nb", .opened_ms = 2, .cpu_usec = 1'500'000};
  run.hardware.cpu_mhz = 2400;
  monitor().export_metrics(std::vector{run, earlier});
  const std::string text = sysfs::read_text(config_.prometheus_file).value();
  const std::string labels = R"({job_id="7[1].srv",user="a\"\\\nb"})";
  EXPECT_THAT(text, HasSubstr("jobmeter_job_cpu_seconds_total" + labels + " 1.500000\n"));
  EXPECT_THAT(text, HasSubstr("jobmeter_job_frequency_hertz" + labels + " 2400000000\n"));
  EXPECT_THAT(text, HasSubstr("jobmeter_node_energy_joules_total{meter=\"rapl\"} 50.000000\n"));
  EXPECT_THAT(text, Not(HasSubstr("gpu")));
  EXPECT_THAT(text, Not(HasSubstr("user=\"x\"")));
}

TEST_F(Monitor, CheckGoesByWhatOpenJobsShowedAndForgetsItWithThem) {
  root_.write("sys/devices/system/cpu/cpu0/cpufreq/cpuinfo_min_freq", "1200000");
  config_.proc_root = root_.path() / "proc";
  const auto check_with = [&](std::int64_t open_runs) {
    const FrequencyWindow slow{.mhz = 500, .ended_at = uptime_usec()};
    save_hardware_state(root_.path() / kHardwareStateFile,
                        {.node = {.open_runs = open_runs, .windows = {slow, slow, slow}}});
    testing::internal::CaptureStdout();
    run_check(config_, root_.path(), {});
    return testing::internal::GetCapturedStdout();
  };
  EXPECT_THAT(check_with(1), testing::StartsWith("CRITICAL: busy CPUs run at 500 MHz"));
  EXPECT_THAT(check_with(0), testing::StartsWith("UNKNOWN"));
}

TEST(HardwareKeys, ABadValueIsRefusedWithItsKey) {
  const std::map<std::string, std::string> bad = {
      {"meter", "ipmi"}, {"meter_scope", "all"},      {"idle_watts", "90 W"},
      {"slots", "0"},    {"min_busy_seconds", "nan"}, {"prometheus_file", "here.prom"}};
  for (const auto& setting : bad) {
    HardwareConfig config;
    EXPECT_THAT([&] { set_hardware_key(config, setting.first, setting.second); },
                testing::ThrowsMessage<std::invalid_argument>(HasSubstr(setting.first + " is")));
  }
}

}  // namespace
}  // namespace jobmeter::node
