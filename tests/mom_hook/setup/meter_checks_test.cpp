#include "mom_hook/setup/meter_checks.h"

#include <gtest/gtest.h>

namespace jobmeter::node::setup {
namespace {

using enum Severity;

Finding first_of_meters(TriedMeter other) {
  return judge_energy_meters(
      {.was_loaded = true, .meters = {{"acpi", "node", true, "", 200, 500}, std::move(other)}})[0];
}

TEST(MeterChecks, AMeterIsSetAgainstTheOthers) {
  EXPECT_EQ(first_of_meters({"dcmi", "node", false, "", 190, 480}).text,
            "acpi (node, in use): 200.0 W before, 500.0 W under load; agrees with dcmi");
  EXPECT_EQ(first_of_meters({"dcmi", "node", false, "", 190, 400}).severity, kProblem);
  EXPECT_EQ(first_of_meters({"rapl", "cpu", false, "", 90, 380}).severity, kOk);
  EXPECT_EQ(
      first_of_meters({"rapl", "cpu", false, "", 90, 700}).text,
      "acpi (node, in use): 200.0 W before, 500.0 W under load; below rapl, though it covers more");
}

TEST(MeterChecks, WhatHasNoWitnessIsNotCalledFine) {
  EXPECT_EQ(first_of_meters({"psys", "platform", false, "", 190, 480}).severity, kWarning);
  EXPECT_EQ(first_of_meters({"dcmi", "node", false, "meter_hung"}).severity, kWarning);
  EXPECT_EQ(judge_frequencies({.was_loaded = true, .frequencies = {{"cpuinfo", 2400}}})[0].severity,
            kWarning);
  EXPECT_EQ(judge_gpus({.gpus = {{"H100", "", true, {700, 99, 9000}}}})[0].severity, kWarning);
}

TEST(MeterChecks, AMeterMustRiseWithTheLoadIfThereWasOne) {
  MeterTrial trial{.meters = {{"acpi", "node", true, "", 200, 201}}};
  EXPECT_EQ(judge_energy_meters(trial)[0].severity, kWarning);
  trial.was_loaded = true;
  EXPECT_EQ(judge_energy_meters(trial)[0].severity, kProblem);
}

TEST(MeterChecks, OnlyTheFrequencySourceInUseCanBeAProblem) {
  const auto severities = [](double timed_mhz) {
    const Findings all =
        judge_frequencies({.was_loaded = true,
                           .frequencies = {{"scaling_cur_freq", 3000}, {"cpuinfo", 800}},
                           .timed_mhz = timed_mhz});
    return std::pair(all[0].severity, all[1].severity);
  };
  EXPECT_EQ(severities(2900), std::pair(kOk, kWarning));
  EXPECT_EQ(severities(800), std::pair(kProblem, kOk));
}

TEST(MeterChecks, CardsInAnotherOrderAreAProblem) {
  EXPECT_EQ(judge_gpus({.gpu_orders_agree = false}).at(0).severity, kProblem);
}

}  // namespace
}  // namespace jobmeter::node::setup
