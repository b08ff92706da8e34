#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "mom_hook/hardware/health.h"
#include "simulated_node.h"

namespace jobmeter::node {
namespace {

class Frequency : public testing::Test, protected SimulatedNode {
 protected:
  void work(int samples, int cpus) {
    for (int i = 0; i < samples; ++i) {
      run_for(30, 200, {{"a", cpus}});
      sample();
    }
  }
};

TEST_F(Frequency, TenHoursAt2400Read2400) {
  open("a");
  work(1200, 128);
  const NodeHardware a = close("a");
  EXPECT_EQ(a.cpu_mhz, 2400);
  EXPECT_EQ(a.cpu_mhz_source, "scaling_cur_freq");
  EXPECT_EQ(a.cpu_mhz_busy_usec, kMicro * 36'000 * 128);
}

TEST_F(Frequency, BusyTimeWeighsAndIdleTimeDoesNot) {
  open("a");
  mhz = 3000;
  work(1, 3);
  mhz = 1000;
  work(1, 1);
  mhz = 800;
  work(50, 0);
  EXPECT_EQ(close("a").cpu_mhz, 2500);
}

TEST_F(Frequency, TooLittleBusyTimeGivesNone) {
  open("a");
  run_for(29, 200, {{"a", 1}});
  sample();
  const NodeHardware a = close("a");
  EXPECT_EQ(a.cpu_mhz, std::nullopt);
  EXPECT_EQ(a.cpu_mhz_source, std::nullopt);
}

TEST_F(Frequency, OnlySteadyWorkSpeaksForTheNode) {
  open("a");
  for (int i = 0; i < 10; ++i) {
    run_for(20, 200);
    run_for(10, 200, {{"a", 1}});
    sample();
  }
  EXPECT_THAT(state.node.windows, testing::IsEmpty());
  mhz = 500;
  work(5, 1);
  const std::int64_t now = state.node.windows.back().ended_at;
  EXPECT_THAT(recent_busy_mhz(state.node, now), testing::ElementsAre(500, 500, 500));
  EXPECT_THAT(recent_busy_mhz(state.node, now + 3600 * kMicro), testing::IsEmpty());
}

TEST_F(Frequency, ThrottlingCountsFromWhenTheRunOpened) {
  throttle_events = 1000;
  sample();
  open("a");
  throttle_events = 1012;
  work(2, 1);
  EXPECT_EQ(close("a").throttle_events, 12);
}

Health health_at(const std::vector<std::int64_t>& mhz, std::int64_t limit_mhz = 3700) {
  return judge_health({.min_mhz = 1200, .base_mhz = 2400, .limit_mhz = limit_mhz}, mhz).health;
}

TEST(NodeHealth, BelowTheMinimumIsCriticalAtOnce) {
  EXPECT_EQ(health_at({2400, 678}), Health::kCritical);
  EXPECT_EQ(health_at({678, 2400}), Health::kOk);
}

TEST(NodeHealth, FarBelowBaseThreeTimesIsAWarning) {
  EXPECT_EQ(health_at({1200, 1200, 1200}), Health::kWarning);
  EXPECT_EQ(health_at({2400, 1200, 1200}), Health::kOk);
  EXPECT_EQ(health_at({1934, 1934, 1934}), Health::kOk);
}

TEST(NodeHealth, ALimitThatTheSiteSetIsNoFault) {
  EXPECT_EQ(health_at({1200, 1200, 1200}, 1200), Health::kOk);
}

TEST(NodeHealth, WithoutAFrequencyOrANormItIsUnknown) {
  EXPECT_EQ(health_at({}), Health::kUnknown);
  EXPECT_EQ(judge_health({}, std::vector<std::int64_t>{500}).health, Health::kUnknown);
}

}  // namespace
}  // namespace jobmeter::node
