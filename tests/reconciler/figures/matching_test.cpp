#include <fmt/format.h>
#include <gmock/gmock.h>

#include "reconciler/figures/corrected_figures.h"
#include "support/logged_runs.h"

namespace jobmeter {
namespace {

SpooledRecord record_on(const char* host, std::int64_t opened_s, std::int64_t closed_s,
                        double cpu_s) {
  return {{"1.oak", host, "wren", opened_s * 1000 + 200, closed_s * 1000, "epilogue",
           static_cast<std::int64_t>(cpu_s * 1e6)}};
}

std::vector<std::string> figures_of(const std::vector<Run>& ended,
                                    const std::vector<SpooledRecord>& records,
                                    const std::vector<Run>& unended = {}) {
  std::vector<std::string> figures;
  for (const MatchedRun& match : match_records(ended, unended, records)) {
    const Figures measured = jobmeter::figures_of(match.run, Cluster(), match);
    const bool has_records = !match.records.empty();
    figures.push_back(fmt::format("{} {} {} flags {}", name_of(match.run.ended_by),
                                  has_records ? name_of(measured.cput_source) : "none",
                                  has_records ? *measured.cput_s : -1, measured.flags));
  }
  return figures;
}

const Run kTwoNodes = run_on("a/0+b.example.org/0", 10'000, 100, 0);

TEST(Measurement, IsTheSumOfAllNodesRoundedOnce) {
  EXPECT_THAT(figures_of({kTwoNodes}, {record_on("a.example.org", 10'000, 10'100, 1.4),
                                       record_on("b", 10'000, 10'100, 1.4)}),
              testing::ElementsAre("E measured 3 flags 0"));
}

TEST(Measurement, AMeasuredZeroStaysZero) {
  EXPECT_THAT(figures_of({run_on("a/0", 10'000, 100, 0)}, {record_on("a", 10'000, 10'100, 0)}),
              testing::ElementsAre("E measured 0 flags 0"));
}

TEST(Measurement, AMissingNodeAGapOrARunningTotalMakesItALowerBound) {
  std::vector records = {record_on("a", 10'000, 10'100, 50)};
  EXPECT_THAT(figures_of({kTwoNodes}, records), testing::ElementsAre("E partial 50 flags 0"));
  records.push_back(record_on("b", 10'000, 10'100, 20));
  records[1].record.gaps = {"from_the_future"};
  EXPECT_THAT(figures_of({kTwoNodes}, records), testing::ElementsAre("E partial 70 flags 0"));
  records[1].record.gaps.clear();
  records[1].record.closed_by = "running";
  EXPECT_THAT(figures_of({kTwoNodes}, records), testing::ElementsAre("E partial 70 flags 0"));
}

TEST(Measurement, AHigherLoggedFigureStandsIfItIsPossible) {
  const std::vector records = {record_on("a", 10'000, 11'000, 500)};
  EXPECT_THAT(figures_of({run_on("a/0", 10'000, 1000, 502)}, records),
              testing::ElementsAre("E measured 500 flags 0"));
  EXPECT_THAT(figures_of({run_on("a/0", 10'000, 1000, 503)}, records),
              testing::ElementsAre("E logged 503 flags 0"));
  EXPECT_THAT(figures_of({run_on("a/0", 10'000, 1000, 900)}, records),
              testing::ElementsAre("E logged 900 flags 64"));
  EXPECT_THAT(figures_of({run_on("a/0", 10'000, 1000, 900'000'000)}, records),
              testing::ElementsAre("E measured 500 flags 0"));
}

TEST(Measurement, ARecordOfAnotherUserMakesTheRunSuspect) {
  std::vector records = {record_on("a", 10'000, 10'100, 5)};
  records[0].record.user = "finch";
  EXPECT_THAT(figures_of({kTwoNodes}, records), testing::ElementsAre("E partial 5 flags 1"));
}

TEST(Matching, TellsQuickRerunsApartWhateverTheNodesClock) {
  for (const int skew_s : {-300, -30, 0, 9, 30, 300}) {
    EXPECT_THAT(figures_of({run_on("a/0", 10'000, 6, 0), run_on("a/0", 10'009, 11, 0)},
                           {record_on("a", 10'000 + skew_s, 10'006 + skew_s, 5),
                            record_on("a", 10'009 + skew_s, 10'020 + skew_s, 10)}),
                testing::ElementsAre("E measured 5 flags 0", "E measured 10 flags 0"))
        << skew_s;
  }
}

TEST(Matching, ARecordUnderBothNamesOfItsHostCountsOnce) {
  EXPECT_THAT(figures_of({run_on("a/0", 10'000, 100, 0)}, {record_on("a", 10'000, 10'100, 7),
                                                           record_on("a.org", 10'000, 10'100, 8)}),
              testing::ElementsAre("E measured 8 flags 0"));
}

TEST(Matching, ARecordFromAHostThatTheLogDoesNotListIsNotCounted) {
  EXPECT_THAT(figures_of({kTwoNodes}, {record_on("c", 10'000, 10'100, 7)}),
              testing::ElementsAre("E none -1 flags 128"));
}

TEST(Matching, RecordsFarFromEveryRunAreARunOfTheirOwn) {
  EXPECT_THAT(figures_of({kTwoNodes},
                         {record_on("a", 90'000, 90'100, 7), record_on("b", 90'001, 90'100, 8)}),
              testing::ElementsAre("E none -1 flags 0", "node partial 15 flags 0"));
}

TEST(Matching, AStartWithoutAnEndIsEndedByItsRecordsButNotByRunningTotals) {
  std::vector records = {record_on("a", 10'000, 10'100, 7)};
  const auto start = run_on("a/0", 10'000, 0, 0);
  EXPECT_THAT(figures_of({}, records, {start}), testing::ElementsAre("node measured 7 flags 0"));
  records[0].record.closed_by = "running";
  EXPECT_THAT(figures_of({}, records, {start}), testing::IsEmpty());
}

TEST(Matching, BothPartsOfACheckpointedJobGoToItsOneRun) {
  const auto restarted =
      run_with("start=20000 exec_host=a/0 end=20100 Exit_status=0 resources_used.walltime=300");
  EXPECT_THAT(figures_of({restarted},
                         {record_on("a", 10'000, 10'200, 200), record_on("a", 20'000, 20'100, 100)},
                         {run_on("a/0", 10'000, 0, 0)}),
              testing::ElementsAre("E measured 300 flags 0"));
}

}  // namespace
}  // namespace jobmeter
