#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "reconciler/analysis/backtest.h"
#include "reconciler/figures/corrected_figures.h"
#include "support/logged_runs.h"

namespace jobmeter {
namespace {

constexpr std::int64_t kToday = 1000;

RunProfile profile(const char* user, const char* name, std::int64_t day, std::int64_t cput_s,
                   std::int64_t walltime_s = 1000) {
  auto run = run_on("a/0-3", day * 86'400 + cput_s, walltime_s, cput_s);
  run.user = user;
  run.job_name = name;
  return profile_of(run, 0, jobmeter::figures_of(run, Cluster())).value();
}

LoadDay loader_of(std::vector<RunProfile> runs) {
  sort_profiles(runs);
  return [runs](std::int64_t day) {
    std::vector<RunProfile> of_day = runs;
    std::erase_if(of_day, [&](const RunProfile& run) { return day_of(run.end_time) != day; });
    return of_day;
  };
}

Estimate estimate_among(const std::vector<RunProfile>& others, std::int64_t logged_s = 0) {
  Estimate result;
  sweep_days(std::vector{kToday}, loader_of(others), [&](auto, auto, const History& history) {
    result = history.estimate(profile("wren", "mesh_7", kToday, logged_s));
  });
  return result;
}

TEST(Estimate, IsTheAllocationWithoutHistory) {
  EXPECT_EQ(estimate_among({}), (Estimate{4000, 0, 4000, "allocation", 0}));
}

TEST(Estimate, TakesTheMedianOfTheNarrowestGroup) {
  std::vector runs = {profile("finch", "mesh", kToday, 400)};
  EXPECT_EQ(estimate_among(runs), (Estimate{400, 0, 4000, "same_queue", 1}));
  runs.push_back(profile("wren", "other", kToday, 800));
  EXPECT_EQ(estimate_among(runs), (Estimate{800, 0, 4000, "same_user", 1}));
  for (const int cput_s : {1000, 2000, 3900})
    runs.push_back(profile("wren", "mesh_12", kToday - 1, cput_s));
  EXPECT_EQ(estimate_among(runs), (Estimate{2000, 0, 4000, "same_job_name", 3}));
}

TEST(Estimate, GoesByRunsOfItsOwnLength) {
  const auto long_run = profile("wren", "mesh", kToday, 4000, 10'000);
  EXPECT_EQ(estimate_among({long_run, long_run, profile("wren", "mesh", kToday, 3600)}).cput_s,
            3600);
}

TEST(Estimate, NarrowsItsBoundsOnlyWithEnoughRunsOfTheSameUser) {
  std::vector<RunProfile> own;
  std::vector<RunProfile> foreign;
  for (int cput_s = 2000; cput_s <= 3000; cput_s += 100) {
    own.push_back(profile("wren", "mesh", kToday - 1, cput_s));
    foreign.push_back(profile("finch", "mesh", kToday - 1, cput_s));
  }
  EXPECT_EQ(estimate_among(own), (Estimate{2500, 2000, 3000, "same_job_name", 11}));
  EXPECT_EQ(estimate_among(foreign), (Estimate{2500, 0, 4000, "same_queue", 11}));
}

TEST(Estimate, IsNeverBelowTheLoggedFigure) {
  auto idle = run_on("a/0-3", kToday * 86'400, 1000, 0);
  idle.user = "wren";
  const Estimate estimate =
      estimate_among({profile_of(idle, 0, Figures{1, Evidence::kMeasured}).value()}, 30);
  EXPECT_EQ(estimate, (Estimate{30, 30, 4000, "same_user", 1}));
}

TEST(Estimate, UsesNeitherEstimatesNorRunsOutsideItsWindow) {
  EXPECT_EQ(estimate_among({profile("wren", "mesh", kToday, 0),
                            profile("wren", "mesh", kToday - kHistoryDaysBack - 1, 500),
                            profile("wren", "mesh", kToday + kHistoryDaysAhead + 1, 500)})
                .basis,
            "allocation");
}

TEST(Estimate, DoesNotDependOnWhichOtherDaysAreEstimated) {
  EXPECT_TRUE(rc::check([] {
    std::vector<RunProfile> runs(*rc::gen::inRange<std::size_t>(0, 80));
    for (RunProfile& run : runs) {
      run = profile(*rc::gen::element("wren", "finch"), "mesh",
                    kToday - 70 + *rc::gen::resize(100, rc::gen::inRange(0, 75)),
                    *rc::gen::inRange(100, 4000));
    }
    Estimate after_others;
    sweep_days(std::vector{kToday - 65, kToday - 3, kToday}, loader_of(runs),
               [&](auto, auto, const History& history) {
                 after_others = history.estimate(profile("wren", "mesh_7", kToday, 0));
               });
    RC_ASSERT(after_others == estimate_among(runs));
  }));
}

TEST(Backtest, NeverLetsARunBeItsOwnHistory) {
  Backtest result;
  run_backtest(std::vector{kToday}, loader_of({profile("wren", "mesh", kToday, 1000)}), result);
  EXPECT_EQ(result.healthy.runs(), 1);
  EXPECT_EQ(result.healthy.median(), 3.0);
  EXPECT_EQ(result.lost.median(), std::nullopt);
}

TEST(JobName, LosesItsDigitsInItsStem) {
  EXPECT_EQ(job_name_stem("mesh_012b"), "mesh_b");
  EXPECT_EQ(job_name_stem("mesh-12"), job_name_stem("mesh"));
}

}  // namespace
}  // namespace jobmeter
