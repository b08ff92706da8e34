#include "mom_hook/hardware/usage.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <optional>
#include <string>

#include "mom_hook/hardware/monitor.h"
#include "mom_hook/hardware/timeline.h"
#include "simulated_node.h"

namespace jobmeter::node {
namespace {

class RunUsage : public testing::Test {
 protected:
  using Parts = std::map<pid_t, std::int64_t>;

  void pass(int samples, const std::map<std::string, int>& busy = {}) {
    for (int i = 0; i < samples; ++i) {
      node_.run_for(30, 400, busy);
      node_.sample();
    }
  }

  void open_two_on_one_gpu() {
    node_.gpus_of = {{"a", {"0"}}, {"b", {"0"}}};
    node_.processes_of = {{"a", {10, 11}}, {"b", {20}}};
    node_.open("a");
    node_.open("b");
  }

  NodeHardware idle_times(const std::string& key) const {
    NodeHardware figures;
    describe_idle_times(node_.state.runs.at(key), figures);
    return figures;
  }

  SimulatedNode node_;
};

TEST_F(RunUsage, EachGpuHasItsOwnFiguresEvenBesideASilentOne) {
  node_.gpus_of["a"] = {"0", "1", "2", "MIG-3"};
  node_.gpu_use = {
      {"0", {"H100", {100}, {700}}}, {"1", {"H100", {0}, {0}}}, {"MIG-3", {"H100", {}, {9}}}};
  node_.open("a");
  pass(4);
  EXPECT_THAT(node_.close("a").each_gpu,
              testing::ElementsAre(OneGpu{"0", 120 * kMicro, 700}, OneGpu{"1", 0, 0},
                                   OneGpu{"MIG-3", std::nullopt, 9}));
}

TEST_F(RunUsage, IdleTimesRunFromTheLastWork) {
  node_.gpus_of["a"] = {"0", "1"};
  node_.open("a");
  EXPECT_EQ(idle_times("a"), NodeHardware());
  node_.gpu_use = {{"0", {"H100", {100}}}, {"1", {"H100", {1}}}};
  pass(2, {{"a", 1}});
  EXPECT_EQ(idle_times("a"), (NodeHardware{.cpu_idle_s = 0, .gpu_idle_s = 60}));
  node_.gpu_use = {{"0", {"H100", {0}}}, {"1", {"H100", {2}}}};
  pass(3);
  EXPECT_EQ(idle_times("a"), (NodeHardware{.cpu_idle_s = 90, .gpu_idle_s = 90}));
  EXPECT_EQ(node_.close("a").cpu_idle_s, std::nullopt);
}

TEST_F(RunUsage, AGpuThatWasNotSeenIsNeitherIdleNorBusy) {
  node_.gpus_of["a"] = {"0", "1"};
  node_.open("a");
  node_.gpu_use = {{"0", {"H100", {100}}}, {"1", {"H100", {0}}}};
  pass(2);
  node_.gpu_use.erase("1");
  pass(1);
  EXPECT_EQ(idle_times("a").gpu_idle_s, std::nullopt);
  node_.gpu_use["1"] = {"H100", {0}};
  pass(1);
  EXPECT_EQ(idle_times("a").gpu_idle_s, 30);
}

TEST_F(RunUsage, GpusAddUpAndTheirMeanStandsForTheEnd) {
  node_.gpus_of["a"] = {"0", "1"};
  node_.open("a");
  node_.gpu_use = {{"0", {"H100", {100}, {700}}}, {"1", {"H100", {50}, {200}}}};
  pass(2);
  node_.gpu_use = {{"0", {"H100", {0}, {100}}}, {"1", {"H100", {50}, {300}}}};
  pass(2);
  node_.run_for(20, 400);
  const NodeHardware figures = node_.close("a");
  EXPECT_EQ(figures.gpu_busy_usec, 140 * kMicro);
  EXPECT_EQ(figures.peak_gpu_memory_bytes, 900);
  EXPECT_EQ(figures.gpu_model, "H100");
}

TEST_F(RunUsage, AnIdleGpuIsZeroOnlyIfSamplesCoverMostOfTheRun) {
  node_.gpus_of["a"] = {"0"};
  node_.gpu_use = {{"0", {"H100", {0}, {0}}}};
  const auto busy_usec = [&](int samples, std::int64_t unsampled_s) {
    node_.open("a");
    node_.run_for(unsampled_s, 400);
    pass(samples);
    return node_.close("a").gpu_busy_usec;
  };
  EXPECT_EQ(busy_usec(3, 0), 0);
  EXPECT_EQ(busy_usec(2, 0), std::nullopt);
  EXPECT_EQ(busy_usec(10, 3600), std::nullopt);
}

TEST_F(RunUsage, OneSilentGpuMakesTheSumUnknown) {
  node_.gpus_of["a"] = {"0", "MIG-1"};
  node_.gpu_use = {{"0", {"H100", {80}, {5}}}};
  node_.open("a");
  pass(4);
  const NodeHardware figures = node_.close("a");
  EXPECT_FALSE(figures.gpu_busy_usec || figures.peak_gpu_memory_bytes);
}

TEST_F(RunUsage, ASharedGpuIsSplitByProcess) {
  open_two_on_one_gpu();
  node_.gpu_use["0"] = {.percent = {90, Parts{{10, 50}, {11, 25}}},
                        .bytes = {999, Parts{{10, 100}, {20, 40}}}};
  pass(4);
  const NodeHardware a = node_.close("a");
  const NodeHardware b = node_.close("b");
  EXPECT_EQ(a.gpu_busy_usec, 90 * kMicro);
  EXPECT_EQ(a.peak_gpu_memory_bytes, 100);
  EXPECT_EQ(b.gpu_busy_usec, 0);
  EXPECT_EQ(b.peak_gpu_memory_bytes, 40);
}

TEST_F(RunUsage, ASharedGpuIsUnknownUnlessAllItsWorkHasAnOwner) {
  for (const GpuAmount& amount :
       {GpuAmount{90}, GpuAmount{90, Parts()}, GpuAmount{90, Parts{{20, 10}, {99, 80}}}}) {
    open_two_on_one_gpu();
    node_.gpu_use["0"] = {.percent = amount, .bytes = amount};
    pass(4);
    for (const char* key : {"a", "b"}) {
      const NodeHardware figures = node_.close(key);
      EXPECT_FALSE(figures.gpu_busy_usec || figures.peak_gpu_memory_bytes);
    }
  }
}

TEST_F(RunUsage, AnotherJobsWorkOnAGpuIsNotItsHolders) {
  node_.gpus_of["a"] = {"0"};
  node_.processes_of["b"] = {20};
  node_.open("a");
  node_.open("b");
  node_.gpu_use["0"] = {.percent = {90, Parts{{20, 90}}}};
  pass(4);
  EXPECT_EQ(node_.close("a").gpu_busy_usec, 0);
  EXPECT_EQ(node_.close("b").gpu_busy_usec, std::nullopt);
}

TEST_F(RunUsage, TheTimelineFollowsTheSamplesAndCountersReachItsEnd) {
  node_.open("a");
  node_.memory_bytes = 5 << 20;
  pass(1, {{"a", 4}});
  node_.memory_bytes = 9 << 20;
  pass(1);
  node_.run_for(10, 100, {{"a", 1}});
  const NodeTimeline expected{.step_s = 30,
                              .cpu_percent = {400, 0, 100},
                              .memory_mib = {5, 9, std::nullopt},
                              .power_w = {400, 400, 100},
                              .cpu_mhz = {2400, std::nullopt, std::nullopt}};
  EXPECT_EQ(node_.close_with_timeline("a").timeline, expected);
}

TEST_F(RunUsage, TimeWithoutSamplesStaysBlank) {
  node_.open("a");
  pass(1, {{"a", 1}});
  node_.run_for(570, 400, {{"a", 1}});
  pass(2, {{"a", 2}});
  NodeTimeline::Series expected(22);
  expected.front() = 100;
  expected.back() = 200;
  EXPECT_EQ(node_.close_with_timeline("a").timeline.value().cpu_percent, expected);
}

TEST_F(RunUsage, ARunThatWasNeverSampledOrWhoseOpeningWasMissedHasNoTimeline) {
  node_.open("a");
  node_.run_for(100, 400, {{"a", 1}});
  EXPECT_EQ(node_.close_with_timeline("a").timeline, std::nullopt);
  node_.cpu["b"] = 1000 * kMicro;
  pass(4, {{"b", 1}});
  EXPECT_EQ(node_.close_with_timeline("b").timeline, std::nullopt);
}

TEST(TimelineSteps, DoubleAndKeepMeansAndPeaks) {
  TimelineSums sums;
  for (std::int64_t i = 0; i < 4096; ++i) {
    extend_timeline(sums, 30'000, {.cpu_percent = i % 2 * 200, .memory_mib = i == 130 ? 77 : 1});
    ASSERT_LE(describe_timeline(sums).value().cpu_percent.size(), kStepsKept);
  }
  const NodeTimeline timeline = describe_timeline(sums).value();
  EXPECT_EQ(timeline.step_s, 30 * 128);
  EXPECT_EQ(timeline.cpu_percent, NodeTimeline::Series(32, 100));
  NodeTimeline::Series memory(32, 1);
  memory[1] = 77;
  EXPECT_EQ(timeline.memory_mib, memory);
}

TEST_F(RunUsage, ARecordWithEveryFigureAndAFullTimelineIsNear2KB) {
  const std::string key = "12345678.head.cluster.example.org";
  node_.gpus_of[key] = {"0", "1", "2", "3"};
  for (const std::string& gpu : node_.gpus_of[key]) {
    node_.gpu_use[gpu] = {"NVIDIA H100 80GB HBM3", {97}, {70LL << 30}};
  }
  node_.memory_bytes = 200LL << 30;
  node_.open(key);
  pass(2047, {{key, 64}});
  NodeRecord record{.job_id = key,
                    .host = "gpu-node-0123",
                    .user = "researcher",
                    .opened_ms = 1'700'000'000'000,
                    .closed_ms = 1'700'061'410'000,
                    .closed_by = "epilogue",
                    .cpu_usec = node_.cpu[key],
                    .cluster = "cluster",
                    .run_count = 1,
                    .user_usec = node_.cpu[key],
                    .system_usec = node_.cpu[key] / 100};
  put_in_record(node_.close_with_timeline(key), record);
  NodeHardware& hardware = record.hardware;
  hardware.cpu_model = "Intel(R) Xeon(R) Platinum 8480+ CPU @ 2.00GHz";
  hardware.chassis = "CZ12345678";
  hardware.cpus_allowed = hardware.cpus_used = "0-31,56-87";
  hardware.min_mhz = hardware.base_mhz = hardware.limit_mhz = hardware.power_limit_w = 2000;
  hardware.gpu_energy_uj = hardware.idle_energy_uj = hardware.node_energy_uj;
  hardware.energy_gaps.clear();
  record.programs = {{"/opt/software/gromacs/2026.1-gcc-13.2.0/bin/gmx_mpi", 3'000'000'000'000},
                     {"/opt/software/python/3.12.3-gcc-13.2.0/bin/python3.12", 100'000'000'000}};
  const NodeTimeline timeline = parse_timeline(record.timeline.value()).value();
  for_each_series(timeline, [](const char* name, const auto& series) {
    EXPECT_EQ(series.size(), kStepsKept) << name;
  });
  EXPECT_LT(to_json_line(record).size(), 2500U);
  NodeTimeline cpus_only = timeline;
  cpus_only.gpu_percent.clear();
  record.timeline = to_text(cpus_only);
  hardware.each_gpu.clear();
  EXPECT_LT(to_json_line(record).size(), 2000U);
}

}  // namespace
}  // namespace jobmeter::node
