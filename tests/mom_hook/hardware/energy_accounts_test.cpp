#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <numeric>

#include "mom_hook/hardware/sharing.h"
#include "simulated_node.h"
#include "support/temp_dir.h"

namespace jobmeter::node {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

// Each reading takes a microsecond of the simulated clock.
MATCHER_P(IsJoules, joules, "") { return arg && std::abs(*arg - joules * kMicro) < kMicro / 100; }

class EnergyAccounts : public testing::Test, protected SimulatedNode {};

TEST_F(EnergyAccounts, ActiveEnergyGoesByBusyTimeAndIdleIsSetApart) {
  config.idle_uw = 100 * kMicro;
  open("a");
  open("b");
  run_for(10, 500, {{"a", 2}, {"b", 1}, {"a daemon", 1}});
  const NodeHardware a = close("a");
  const NodeHardware b = close("b");
  EXPECT_THAT(a.node_energy_uj, IsJoules(5000));
  EXPECT_THAT(a.idle_energy_uj, IsJoules(1000));
  EXPECT_THAT(a.active_energy_uj, IsJoules(2000));
  EXPECT_THAT(b.active_energy_uj, IsJoules(1000));
  EXPECT_THAT(a.whole_node_energy_uj, IsJoules(2000 + 2000 / 2));
  EXPECT_EQ(a.meter, "rapl");
  EXPECT_EQ(a.meter_scope, "cpu_memory");
  EXPECT_THAT(a.energy_gaps, IsEmpty());
}

TEST_F(EnergyAccounts, ARunAloneCanTakeAllAndNothingFromBeforeIt) {
  sample();
  run_for(20, 700, {{"a daemon", 4}});
  open("a");
  run_for(10, 300, {{"a", 1}, {"a daemon", 1}});
  const NodeHardware a = close("a");
  EXPECT_EQ(a.node_energy_uj, 3000 * kMicro);
  EXPECT_EQ(a.whole_node_energy_uj, a.node_energy_uj);
  EXPECT_EQ(a.idle_energy_uj, std::nullopt);
}

TEST_F(EnergyAccounts, IdlePowerIsLearnedOnlyOnAnEmptyQuietNodeAndSurvivesAReboot) {
  sample();
  run_for(30, 400, {{"a leftover process", 1}});
  sample();
  EXPECT_EQ(state.node.energy.learned_idle_uw, std::nullopt);
  run_for(30, 80);
  sample();
  boot_id = "second";
  open("a");
  run_for(10, 300);
  EXPECT_THAT(close("a").idle_energy_uj, IsJoules(800));
}

TEST_F(EnergyAccounts, AFailureBetweenGoodReadingsLosesNothing) {
  open("a");
  run_for(30, 200);
  failure = "meter_hung";
  sample();
  failure = "";
  run_for(30, 200);
  const NodeHardware a = close("a");
  EXPECT_EQ(a.node_energy_uj, 12'000 * kMicro);
  EXPECT_THAT(a.energy_gaps, IsEmpty());
}

TEST_F(EnergyAccounts, AFailureAtEitherEndIsAGap) {
  open("early");
  run_for(10, 200);
  sample();
  run_for(10, 200);
  failure = "meter_hung";
  const NodeHardware early = close("early");
  open("late");
  failure = "";
  run_for(10, 200);
  sample();
  run_for(10, 300);
  const NodeHardware late = close("late");
  EXPECT_EQ(early.node_energy_uj, 2000 * kMicro);
  EXPECT_EQ(late.node_energy_uj, 3000 * kMicro);
  EXPECT_THAT(early.energy_gaps, ElementsAre("meter_hung"));
  EXPECT_THAT(late.energy_gaps, testing::Contains("meter_hung"));
}

TEST_F(EnergyAccounts, OneFalseZeroAddsNothing) {
  counter_uj = 20'000 * kMicro;
  open("a");
  counter_uj = 0;
  sample();
  counter_uj = 20'100 * kMicro;
  sample();
  run_for(10, 200);
  const NodeHardware a = close("a");
  EXPECT_EQ(a.node_energy_uj, 2000 * kMicro);
  EXPECT_THAT(a.energy_gaps, testing::Contains("meter_reset"));
}

TEST_F(EnergyAccounts, ACounterThatStandsStillGivesNoFigure) {
  open("a");
  for (int i = 0; i < 3; ++i) {
    run_for(30, 0);
    sample();
  }
  const NodeHardware a = close("a");
  EXPECT_EQ(a.node_energy_uj, std::nullopt);
  EXPECT_THAT(a.energy_gaps, ElementsAre("meter_stuck"));
}

TEST_F(EnergyAccounts, AReadingThatWasOvertakenIsNotTakenForAWrap) {
  open("a");
  run_for(10, 200);
  const HardwareReading slow = read(true);
  run_for(1, 200);
  sample();
  record_sample(state, config, slow, cpu);
  const NodeHardware a = close("a");
  EXPECT_EQ(a.node_energy_uj, 2200 * kMicro);
  EXPECT_THAT(a.energy_gaps, IsEmpty());
}

TEST_F(EnergyAccounts, ARunKeepsToItsMeter) {
  open("a");
  run_for(10, 200);
  sample();
  meter = "dcmi";
  sample();
  run_for(10, 500);
  const NodeHardware a = close("a");
  EXPECT_EQ(a.node_energy_uj, 2000 * kMicro);
  EXPECT_EQ(a.meter, "rapl");
  EXPECT_THAT(a.energy_gaps, ElementsAre("meter_changed"));
}

TEST_F(EnergyAccounts, ARunWhoseClosingWasLostTakesNothingFromTheNext) {
  open("lost");
  cpu.erase("lost");
  open("a");
  run_for(10, 200);
  EXPECT_EQ(close("a").whole_node_energy_uj, 2000 * kMicro);
}

TEST_F(EnergyAccounts, PowerReadOnlyOutsideTheJobIsALowerBound) {
  power_watts = 100;
  open("short");
  open("long");
  run_for(10, 0);
  EXPECT_THAT(close("short").energy_gaps, ElementsAre("meter_unsampled"));
  sample();
  EXPECT_THAT(close("long").energy_gaps, IsEmpty());
}

class GpuAccounts : public EnergyAccounts {
 protected:
  // Both runs keep a CPU busy. One holds a GPU that draws 3 kJ, of 5 kJ on the node's meter.
  void run_both() {
    config.idle_uw = 0;
    gpus_of["gpu job"] = {"0"};
    gpu_uj = {{"0", 7}, {"1", 7}};
    open("gpu job");
    open("cpu job");
    run_for(10, 500, {{"gpu job", 1}, {"cpu job", 1}});
    gpu_uj = {{"0", 7 + 3000 * kMicro}, {"1", 7 + 50 * kMicro}};
  }
};

TEST_F(GpuAccounts, AWholeNodeMeterGivesTheGpuPartToItsHolder) {
  scope = "node";
  run_both();
  EXPECT_THAT(close("cpu job").active_energy_uj, IsJoules(1000));
  const NodeHardware holder = close("gpu job");
  EXPECT_THAT(holder.active_energy_uj, IsJoules(4000));
  EXPECT_THAT(holder.gpu_energy_uj, IsJoules(3000));
  EXPECT_EQ(holder.gpus, "0");
}

TEST_F(GpuAccounts, ACpuMeterIsSharedWithoutRegardToGpus) {
  run_both();
  const NodeHardware holder = close("gpu job");
  EXPECT_THAT(holder.active_energy_uj, IsJoules(2500));
  EXPECT_THAT(holder.gpu_energy_uj, IsJoules(3000));
  EXPECT_EQ(close("cpu job").gpu_energy_uj, std::nullopt);
}

TEST_F(GpuAccounts, TwoHoldersSplitAGpu) {
  gpus_of["cpu job"] = {"0"};
  run_both();
  EXPECT_THAT(close("cpu job").gpu_energy_uj, IsJoules(1500));
  EXPECT_THAT(close("gpu job").gpu_energy_uj, IsJoules(1500));
}

TEST_F(GpuAccounts, ALostGpuIsItsHoldersGapAlone) {
  run_both();
  gpu_uj.erase("0");
  EXPECT_THAT(close("cpu job").energy_gaps, IsEmpty());
  const NodeHardware holder = close("gpu job");
  EXPECT_EQ(holder.gpu_energy_uj, std::nullopt);
  EXPECT_THAT(holder.energy_gaps, ElementsAre("gpu_meter_unreadable"));
}

TEST(SplitEnergy, PartsAreNeverNegativeAndAddUp) {
  EXPECT_TRUE(rc::check([] {
    const auto amount = rc::gen::inRange<std::int64_t>(0, 1'000'000'000'000'000);
    std::vector<Claim> claims(*rc::gen::inRange(0, 8));
    for (Claim& claim : claims) claim = {.cpu_usec = *amount, .gpu_uj = *amount / 8};
    const std::int64_t metered = *amount;
    const EnergySplit split = split_energy(metered, *amount, *amount, claims);
    RC_ASSERT(split.idle_uj >= 0 && split.unclaimed_uj >= 0);
    for (const std::int64_t part : split.active_uj) RC_ASSERT(part >= 0);
    RC_ASSERT(std::accumulate(split.active_uj.begin(), split.active_uj.end(),
                              split.idle_uj + split.unclaimed_uj) == metered);
  }));
}

// Jobs come and go on a node whose counter wraps every few steps. The test keeps its own count of
// the energy, which never wraps.
class RandomDay : public SimulatedNode {
 public:
  void step() {
    const std::string key = std::to_string(*rc::gen::inRange(0, 4));
    pass_time();
    if (*rc::gen::inRange(0, 3) == 0) {
      sample();
    } else if (cpu.contains(key)) {
      finish(key);
    } else {
      open(key);
      drawn_at_open_[key] = drawn_uj_;
    }
    if (*rc::gen::inRange(0, 8) == 0) restart_service();
    if (*rc::gen::inRange(0, 30) == 0) reboot();
  }

  void check_totals() {
    while (!cpu.empty()) finish(std::string(cpu.begin()->first));
    RC_ASSERT(active_uj_ + unattributed_uj_ + state.node.energy.unattributed_uj == drawn_uj_);
    RC_ASSERT(whole_node_uj_ <= drawn_uj_);
  }

 private:
  void pass_time() {
    const int seconds = *rc::gen::inRange(0, 60);
    const int watts = *rc::gen::resize(100, rc::gen::inRange(1, 800));
    std::map<std::string, int> busy{{"a daemon", *rc::gen::inRange(0, 2)}};
    for (const auto& [key, usec] : cpu) busy[key] = *rc::gen::inRange(0, 4);
    run_for(seconds, watts, busy);
    gpu_uj["0"] += kMicro * seconds * (watts / 2);
    drawn_uj_ += kMicro * seconds * watts;
  }

  void finish(const std::string& key) { add_up(key, close(key)); }

  void add_up(const std::string& key, const NodeHardware& figures) {
    active_uj_ += figures.active_energy_uj.value_or(0);
    whole_node_uj_ += figures.whole_node_energy_uj.value_or(0);
    RC_ASSERT(figures.node_energy_uj.value_or(0) == drawn_uj_ - drawn_at_open_[key]);
  }

  void restart_service() {
    const TempDir folder;
    save_hardware_state(folder.path() / "state", state);
    state = load_hardware_state(folder.path() / "state");
  }

  void reboot() {
    unattributed_uj_ += state.node.energy.unattributed_uj;
    boot_id += "+";
    counter_uj = 0;
    for (const auto& [key, run] : state.runs)
      add_up(key, describe_run(config, state.node, run).hardware);
    cpu.clear();
    sample();
  }

  std::int64_t drawn_uj_ = 0;
  std::int64_t active_uj_ = 0;
  std::int64_t whole_node_uj_ = 0;
  std::int64_t unattributed_uj_ = 0;
  std::map<std::string, std::int64_t> drawn_at_open_;
};

TEST(EnergySharing, SharesAndTheRestEqualTheMeterForAnyOverlapWrapsAndRestarts) {
  EXPECT_TRUE(rc::check([] {
    RandomDay day;
    day.scope = *rc::gen::element<std::string>("node", "cpu");
    day.gpus_of = {{"0", {"0"}}, {"1", {"0"}}};
    day.gpu_uj["0"] = 0;
    if (*rc::gen::arbitrary<bool>()) day.config.idle_uw = 150 * kMicro;
    day.sample();
    for (int steps = *rc::gen::inRange(1, 60); steps > 0; --steps) day.step();
    day.check_totals();
  }));
}

}  // namespace
}  // namespace jobmeter::node
