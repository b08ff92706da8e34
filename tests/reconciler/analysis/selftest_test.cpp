#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "reconciler/analysis/selftest_verdict.h"
#include "reconciler/schedulers/pbs/job_submitter.h"

namespace jobmeter::selftest {
namespace {

using testing::ElementsAre;

TEST(SelftestOutput, AddsUpTheBurners) {
  const JobReport report = parse_job_output(
      "Welcome\njobmeter-selftest expect 2\njobmeter-selftest burned 1.250 0.250\n"
      "jobmeter-selftest burned 1.001 0.500\n");
  EXPECT_EQ(report.true_ms, 3001);
  EXPECT_EQ(report.other_output, "Welcome\n");
}

TEST(SelftestOutput, AMissingBurnerLeavesTheTruthUnknown) {
  EXPECT_FALSE(
      parse_job_output("jobmeter-selftest expect 2\njobmeter-selftest burned 1.0 0.5\n").true_ms);
  EXPECT_FALSE(parse_job_output("").true_ms);
}

std::string result_for_ten_seconds(const std::optional<Accounted>& evidence) {
  return judge({"plain"}, {.true_ms = 10'000}, evidence).result;
}

TEST(SelftestVerdict, AllowsTwoPercentAndHalfASecond) {
  EXPECT_EQ(result_for_ten_seconds(Accounted{0, 10'700'000, Evidence::kMeasured}), "ok");
  EXPECT_EQ(result_for_ten_seconds(Accounted{0, 10'700'001, Evidence::kMeasured}), "too_high");
  EXPECT_EQ(result_for_ten_seconds(Accounted{0, 9'300'000, Evidence::kMeasured}), "ok");
  EXPECT_EQ(result_for_ten_seconds(Accounted{0, 9'299'999, Evidence::kMeasured}), "too_low");
}

TEST(SelftestVerdict, TheRightFigureIsNotEnough) {
  EXPECT_EQ(result_for_ten_seconds(Accounted{10, std::nullopt, Evidence::kLogged}), "not_measured");
  EXPECT_EQ(result_for_ten_seconds(Accounted{0, 10'000'000, Evidence::kPartial}), "not_measured");
  EXPECT_EQ(result_for_ten_seconds(Accounted{12, 10'000'000, Evidence::kLogged}), "not_measured");
  EXPECT_EQ(result_for_ten_seconds(std::nullopt), "not_logged");
}

TEST(SelftestRequest, SpeaksEachSchedulersDialect) {
  EXPECT_THAT(node_request(Dialect::kTorque, {.nodes = 3}), ElementsAre("-l", "nodes=3:ppn=1"));
  EXPECT_THAT(node_request(Dialect::kTorque, {.hosts = {"a", "b"}}),
              ElementsAre("-l", "nodes=a+b"));
  EXPECT_THAT(node_request(Dialect::kPbs, {.nodes = 3}),
              ElementsAre("-l", "select=3:ncpus=1", "-l", "place=scatter"));
  EXPECT_THAT(node_request(Dialect::kPbs, {.hosts = {"a", "b"}}),
              ElementsAre("-l", "select=ncpus=1:host=a+ncpus=1:host=b", "-l", "place=scatter"));
}

}  // namespace
}  // namespace jobmeter::selftest
