#include "reconciler/figures/run_energy.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "reconciler/analysis/run_notes.h"

namespace jobmeter {
namespace {

using testing::HasSubstr;
using testing::Optional;

constexpr std::int64_t kJoule = 1'000'000;

// Of 1,000 J on a node of 16 slots, 400 were idle and 250 this run's work.
NodeRecord metered_record(const char* meter = "rapl", const char* scope = "cpu_memory") {
  return {.hardware = {.node_slots = 16,
                       .meter = meter,
                       .meter_scope = scope,
                       .node_energy_uj = 1000 * kJoule,
                       .idle_energy_uj = 400 * kJoule,
                       .active_energy_uj = 250 * kJoule,
                       .whole_node_energy_uj = 1000 * kJoule}};
}

std::optional<RunEnergy> energy_of(const NodeRecord& record, std::int64_t cores,
                                   bool exclusive = false,
                                   std::optional<double> logged = std::nullopt) {
  return run_energy(std::vector<RunNode>{{cores, {&record}}}, exclusive, logged, "pbs");
}

TEST(RunEnergy, AShareIsItsWorkAndItsCoresPartOfIdle) {
  EXPECT_EQ(energy_of(metered_record(), 4),
            (RunEnergy{350, Evidence::kMeasured, "rapl", "cpu_memory", "shared"}));
}

TEST(RunEnergy, AWholeNodeTakesAll) {
  const RunEnergy all{1000, Evidence::kMeasured, "rapl", "cpu_memory", "exclusive"};
  EXPECT_EQ(energy_of(metered_record(), 16), all);
  EXPECT_EQ(energy_of(metered_record(), 1, true), all);
}

TEST(RunEnergy, AWholeNodeLeavesTheirPartToRunsThatOverlapped) {
  NodeRecord record = metered_record();
  record.hardware.whole_node_energy_uj = 600 * kJoule;
  EXPECT_EQ(energy_of(record, 16),
            (RunEnergy{600, Evidence::kMeasured, "rapl", "cpu_memory", "shared"}));
}

TEST(RunEnergy, GpusAreAddedOnlyToAMeterThatLeavesThemOut) {
  for (const char* scope : {"cpu", "cpu_memory", "node", "module", "platform", "unknown"}) {
    NodeRecord record = metered_record("m", scope);
    record.hardware.gpu_energy_uj = 200 * kJoule;
    const bool added = std::string_view(scope).starts_with("cpu");
    EXPECT_EQ(energy_of(record, 16)->joules, added ? 1200 : 1000) << scope;
    EXPECT_EQ(energy_of(record, 16)->meter, added ? "m+nvml" : "m") << scope;
    record.hardware.energy_gaps = {"gpu_meter_hung"};
    EXPECT_EQ(energy_of(record, 16)->source, added ? Evidence::kPartial : Evidence::kMeasured)
        << scope;
  }
}

TEST(RunEnergy, GpusAloneSaySo) {
  EXPECT_EQ(energy_of({.hardware = {.gpu_energy_uj = 200 * kJoule}}, 4),
            (RunEnergy{200, Evidence::kMeasured, "nvml", "gpu", "exclusive"}));
}

TEST(RunEnergy, ASumThatLacksAnythingIsPartial) {
  const NodeRecord good = metered_record();
  const NodeRecord no_meter;
  NodeRecord gap = metered_record();
  gap.hardware.energy_gaps = {"of_a_later_release"};
  for (const RunNode& second :
       {RunNode{16, {}}, RunNode{16, {&no_meter}}, RunNode{16, {&gap}}, RunNode{0, {&good}}}) {
    EXPECT_EQ(run_energy(std::vector{RunNode{16, {&good}}, second}, false, {}, "pbs")->source,
              Evidence::kPartial);
  }
}

TEST(RunEnergy, MissedCpuTimeLowersAShareButNotAWholeNode) {
  NodeRecord record = metered_record();
  record.gaps = {"no_ssh_route"};
  EXPECT_EQ(energy_of(record, 4)->source, Evidence::kPartial);
  EXPECT_EQ(energy_of(record, 16)->source, Evidence::kMeasured);
}

TEST(RunEnergy, DifferentMetersAreAllNamed) {
  const NodeRecord one = metered_record();
  const NodeRecord other = metered_record("dcmi", "node");
  EXPECT_EQ(run_energy(std::vector<RunNode>{{16, {&one}}, {16, {&other}}}, false, {}, "pbs"),
            (RunEnergy{2000, Evidence::kMeasured, "dcmi,rapl", "cpu_memory,node", "exclusive"}));
}

TEST(RunEnergy, TheLogStandsInForWhatWasNotMeasured) {
  EXPECT_EQ(energy_of({}, 4), std::nullopt);
  EXPECT_EQ(energy_of({}, 4, false, 0), std::nullopt);
  EXPECT_EQ(energy_of({}, 4, true, 3600),
            (RunEnergy{3600, Evidence::kLogged, "pbs", "unknown", "unknown"}));
  NodeRecord record = metered_record();
  EXPECT_EQ(energy_of(record, 4, false, 3600)->source, Evidence::kMeasured);
  record.hardware.energy_gaps = {"meter_reset"};
  EXPECT_EQ(energy_of(record, 4, false, 3600)->source, Evidence::kLogged);
  EXPECT_EQ(energy_of(record, 4, false, 100)->source, Evidence::kPartial);
}

TEST(RunNotes, EnergyNamesItsMeterScopeAndSharing) {
  NodeRecord record = metered_record();
  EXPECT_EQ(explain_energy(energy_of(record, 4), {&record, 1}, {}),
            "Energy: 350 J by the meter rapl, which covers CPU and memory only. This is an "
            "estimated share: "
            "by CPU time, and of idle power by cores held.");
  record.hardware.energy_gaps = {"meter_hung"};
  EXPECT_EQ(explain_energy(energy_of(record, 16), {&record, 1}, {}),
            "Energy: at least 1000 J by the meter rapl, which covers CPU and memory only. The job "
            "had what was metered to itself. The count has gaps: meter_hung.");
  EXPECT_EQ(explain_energy(std::nullopt, {&record, 1}, {}), "Energy: unknown (meter_hung).");
}

}  // namespace
}  // namespace jobmeter
