#include "mom_hook/hardware/node_facts.h"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>
#include <unistd.h>

#include "mom_hook/hardware/placement.h"
#include "support/temp_dir.h"

namespace jobmeter::node {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::Pair;

class CapturedNode : public testing::Test {
 protected:
  void SetUp() override {
    if (!exists(shared_data_dir() / "sensors")) GTEST_SKIP() << "no captured sensor trees here";
  }

  static HardwareConfig captured(const char* name) {
    const auto root = shared_data_dir() / "sensors" / name;
    return {.sysfs_root = root / "sys", .proc_root = root / "proc"};
  }
};

TEST_F(CapturedNode, IntelPstateGivesLimitsAndTheHardwaresAverage) {
  const HardwareConfig config = captured("cpufreq-intel-pstate");
  const NodeFacts facts = read_node_facts(config);
  EXPECT_EQ(facts.min_mhz, 800);
  EXPECT_EQ(facts.limit_mhz, 2400);
  EXPECT_EQ(facts.base_mhz, std::nullopt);
  EXPECT_THAT(read_frequencies(config, {0}).mhz, ElementsAre(Pair(0, 3184)));
  EXPECT_EQ(read_frequencies(config, {0}).source, "cpuinfo_avg_freq");
}

TEST_F(CapturedNode, TimeInRequestedStatesIsNoFrequency) {
  EXPECT_THAT(read_frequencies(captured("cpufreq-time-in-state"), {1}).mhz, IsEmpty());
}

TEST_F(CapturedNode, CpuinfoGivesTheModelItsBaseAndAFrequency) {
  const HardwareConfig config = captured("cpuinfo-intel");
  EXPECT_EQ(read_node_facts(config).cpu_model, "Intel(R) Core(TM) i7-8650U CPU @ 1.90GHz");
  EXPECT_EQ(read_node_facts(config).base_mhz, 1900);
  EXPECT_THAT(read_frequencies(config, {0, 7}).mhz, ElementsAre(Pair(0, 800), Pair(7, 800)));
}

TEST_F(CapturedNode, APackagesThrottlingCountsOnce) {
  if (sysconf(_SC_NPROCESSORS_ONLN) < 2) GTEST_SKIP() << "the capture has two CPUs";
  EXPECT_EQ(read_throttle_events(captured("thermal-throttle")), 10084 + 523 + 34818);
}

TEST_F(CapturedNode, DmiGivesTheChassis) {
  EXPECT_EQ(read_node_facts(captured("dmi-dell")).chassis, "7N62AI2");
}

TEST_F(CapturedNode, ASchedulersV1CgroupGivesCpusAndMemory) {
  const HardwareConfig config = captured("cgroup-v1-job");
  const Placement placement = read_full_placement(
      config,
      {.cgroups = {config.sysfs_root / "fs/cgroup/cpu,cpuacct/slurm/uid_1000/job_1009248"}});
  EXPECT_EQ(format_cpu_list(placement.allowed), "0-1");
  EXPECT_EQ(placement.peak_bytes, 55246848);
  EXPECT_TRUE(placement.counted.contains(3));
  EXPECT_FALSE(placement.counted.contains(14));
}

TEST_F(CapturedNode, ASchedulersV2CgroupGivesCpusAndPresentMemory) {
  const HardwareConfig config = captured("cgroup-v2-job");
  const Placement placement = read_full_placement(
      config,
      {.cgroups = {config.sysfs_root / "fs/cgroup/system.slice/slurmstepd.scope/job_1009248"}});
  EXPECT_EQ(format_cpu_list(placement.allowed), "1,41");
  EXPECT_EQ(placement.peak_bytes, std::nullopt);
  EXPECT_EQ(placement.bytes_now, 4111491072);
}

class WrittenNode : public testing::Test {
 protected:
  void cpu_file(int cpu, const char* name, const char* text) const {
    root_.write(fmt::format("sys/devices/system/cpu/cpu{}/{}", cpu, name), text);
  }

  // Above any real process id, so that the machine's own threads play no part.
  void thread(int id, char state, int cpu, int pages) const {
    std::vector<std::string> fields(50, "0");
    fields[0] = state;
    fields[24 - 3] = std::to_string(pages);
    fields[39 - 3] = std::to_string(cpu);
    root_.write(fmt::format("proc/{0}/task/{0}/stat", 5'000'000 + id),
                fmt::format("1 (a) R 1 (name) {}\n", fmt::join(fields, " ")));
  }

  TempDir root_;
  HardwareConfig config_{.sysfs_root = root_.path() / "sys",

                         .proc_root = root_.path() / "proc"};
};

TEST_F(WrittenNode, NothingThereIsUnknown) {
  const NodeFacts facts = read_node_facts(config_);
  EXPECT_FALSE(facts.cpu_model || facts.chassis || facts.min_mhz || facts.power_limit_w);
  EXPECT_EQ(read_throttle_events(config_), std::nullopt);
  EXPECT_EQ(read_node_busy_usec(config_), std::nullopt);
  EXPECT_THAT(read_frequencies(config_, {0}).mhz, IsEmpty());
}

TEST_F(WrittenNode, AnUnfilledSerialIsNoChassis) {
  for (const char* text : {"\n", "Default string\n", "To Be Filled By O.E.M.\n", "0000000\n"}) {
    root_.write("sys/class/dmi/id/chassis_serial", text);
    EXPECT_EQ(read_node_facts(config_).chassis, std::nullopt) << text;
  }
}

TEST_F(WrittenNode, AGuestsConstantIsNoFrequency) {
  root_.write("proc/cpuinfo", "processor\t: 0\ncpu MHz\t\t: 1996.250\nflags\t\t: fpu hypervisor\n");
  EXPECT_THAT(read_frequencies(config_, {0}).mhz, IsEmpty());
}

TEST_F(WrittenNode, AnImpossibleFrequencyFallsToTheNextSource) {
  cpu_file(2, "cpufreq/scaling_cur_freq", "4294967295\n");
  cpu_file(2, "cpufreq/cpuinfo_cur_freq", "2399600\n");
  EXPECT_THAT(read_frequencies(config_, {2}).mhz, ElementsAre(Pair(2, 2400)));
}

TEST_F(WrittenNode, ThreadsOfACoreShareItsThrottleCount) {
  root_.write("sys/devices/system/cpu/online", "0-3\n");
  for (int cpu = 0; cpu < 4; ++cpu) {
    cpu_file(cpu, "topology/thread_siblings_list", cpu % 2 == 0 ? "0,2" : "1,3");
    cpu_file(cpu, "topology/core_siblings_list", cpu % 2 == 0 ? "0,2" : "1,3");
    cpu_file(cpu, "thermal_throttle/core_throttle_count", "1");
    cpu_file(cpu, "thermal_throttle/package_throttle_count", "10");
  }
  EXPECT_EQ(read_throttle_events(config_), 22);
}

TEST_F(WrittenNode, BusyTimeLeavesOutIdleWaitingAndStolenTime) {
  root_.write("proc/stat", "cpu  100 20 30 5000 700 4 6 900 0 0\ncpu0 1 1 1 1 1 1 1 1\n");
  EXPECT_EQ(read_node_busy_usec(config_), 1'600'000);
}

TEST_F(WrittenNode, OnlyRunningThreadsShowCpusAndEachProcessCountsItsMemoryOnce) {
  root_.write("job/cgroup.procs", "5000001\n");
  root_.write("job/cgroup.threads", "5000001\n5000002\n5000009\n");
  root_.write("job/step/cgroup.procs", "5000003\n");
  root_.write("job/step/cgroup.threads", "5000003\n");
  thread(1, 'S', 0, 100);
  thread(2, 'R', 5, 100);
  thread(3, 'R', 6, 20);
  const Placement placement = read_full_placement(config_, {.cgroups = {root_.path() / "job"}});
  EXPECT_THAT(placement.running, ElementsAre(5, 6));
  EXPECT_EQ(placement.bytes_now, 120 * sysconf(_SC_PAGESIZE));
}

TEST(CpuList, IsWrittenAsTheKernelDoesAndReadBack) {
  EXPECT_EQ(format_cpu_list({0, 1, 2, 3, 8, 10, 11}), "0-3,8,10-11");
  for (const char* bad : {"3-1", "0-99999999", "a", "1-"})
    EXPECT_THAT(parse_cpu_list(bad), IsEmpty());
  EXPECT_TRUE(rc::check([] {
    const auto cpus = *rc::gen::container<CpuSet>(rc::gen::resize(100, rc::gen::inRange(0, 300)));
    RC_ASSERT(parse_cpu_list(format_cpu_list(cpus)) == cpus);
  }));
}

}  // namespace
}  // namespace jobmeter::node
