#include "mom_hook/meters/reading.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <csignal>
#include <stdexcept>

namespace jobmeter::node {
namespace {

constexpr std::chrono::milliseconds kPatient{20'000};
constexpr std::int64_t kAmdRange = 65'532 * kMicro;

Channel counter(std::int64_t joules, std::int64_t range_uj = kAmdRange) {
  return {.name = "a zone", .value = joules * kMicro, .range_uj = range_uj, .max_watts = 800};
}

Channel power(std::int64_t watts) {
  return {.name = "power", .is_power = true, .value = watts * kMicro, .max_watts = 800};
}

MeterReading read_giving(const std::vector<Channel>& channels) {
  return read_meter({"fake", "node", [&] { return channels; }}, kPatient);
}

MeteredEnergy between(const Channel& before, const Channel& after, std::int64_t seconds) {
  return energy_between({.channels = {before}},
                        {.ended_usec = seconds * kMicro, .channels = {after}});
}

TEST(ReadMeter, ChannelsComeBackFromTheChild) {
  const MeterReading reading = read_giving({counter(5), power(300)});
  EXPECT_THAT(reading.channels, testing::ElementsAre(counter(5), power(300)));
  EXPECT_EQ(reading.failure, "");
}

TEST(ReadMeter, AHangIsAFailure) {
  const auto hang = [] {
    pause();
    return std::vector{counter(1)};
  };
  EXPECT_EQ(read_meter({"hanging", "node", hang}, std::chrono::milliseconds(20)).failure,
            "meter_hung");
}

TEST(ReadMeter, ACrashOrAnExceptionIsAFailure) {
  const auto die = [] { return std::vector{counter(raise(SIGKILL))}; };
  const auto fail = []() -> std::vector<Channel> { throw std::runtime_error("no"); };
  EXPECT_EQ(read_meter({"dying", "node", die}, kPatient).failure, "meter_unreadable");
  EXPECT_EQ(read_meter({"failing", "node", fail}, kPatient).failure, "meter_unreadable");
}

TEST(ReadMeter, NoPowerAndTooMuchAreNonsense) {
  EXPECT_EQ(read_giving({power(0)}).failure, "meter_nonsense");
  EXPECT_EQ(read_giving({power(801)}).failure, "meter_nonsense");
}

TEST(EnergyBetween, AWrapIsCounted) {
  EXPECT_EQ(between(counter(100), counter(6100), 30).microjoules, 6000 * kMicro);
  EXPECT_EQ(between(counter(65'000), counter(5468), 30).microjoules, 6000 * kMicro);
}

TEST(EnergyBetween, AFallThatIsNoWrapIsAReset) {
  EXPECT_EQ(between(counter(10'000), counter(3), 30).gap, "meter_reset");
  EXPECT_EQ(between(counter(10'000, 0), counter(9999, 0), 30).gap, "meter_reset");
  Channel restarted = counter(200);
  restarted.name = "another start";
  EXPECT_EQ(between(counter(100), restarted, 30).gap, "meter_reset");
}

TEST(EnergyBetween, ALeapIsNonsense) {
  EXPECT_EQ(between(counter(0), counter(24'001), 30).gap, "meter_nonsense");
}

TEST(EnergyBetween, TimeEnoughForAnUnseenWrapIsAGap) {
  EXPECT_EQ(between(counter(0), counter(100), 81).gap, "");
  EXPECT_EQ(between(counter(0), counter(100), 82).gap, "meter_unsampled");
  EXPECT_EQ(between(counter(0, 0), counter(1'000'000, 0), 36'000).microjoules, kMicro * kMicro);
}

TEST(EnergyBetween, PowerIsIntegratedOverShortIntervalsOnly) {
  EXPECT_EQ(between(power(100), power(300), 30).microjoules, 6000 * kMicro);
  EXPECT_EQ(between(power(100), power(300), 301).gap, "meter_unsampled");
}

}  // namespace
}  // namespace jobmeter::node
