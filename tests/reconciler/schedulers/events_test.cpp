#include "reconciler/schedulers/pbs/events.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>

#include "support/logged_runs.h"

namespace jobmeter {
namespace {

using testing::ElementsAre;

// Times are minutes after 01:00 UTC on 1 January 1970.
Event started(int minute, int count) {
  return {
      fmt::format("01/01/1970 01:{:02}:00;S;1.oak;user=wren start_count={} start={} exec_host=a/0",
                  minute, count, 3600 + minute * 60)};
}

Event requeued(int minute) { return {fmt::format("01/01/1970 01:{:02}:00;R;1.oak;", minute)}; }

Run ended(int minute, int count) {
  return run_with(fmt::format("start_count={} start={} exec_host=a/0 end=7200 Exit_status=0", count,
                              3600 + minute * 60));
}

// The ended runs, which must be the same in every order of the events.
std::vector<std::string> runs_from(const std::vector<Run>& whole, std::vector<Event> events,
                                   const char* zone = "UTC") {
  std::optional<std::vector<std::string>> first;
  std::ranges::sort(events, {}, &Event::text);
  do {
    std::vector<std::string> runs;
    for (const Run& run : apply_events(whole, events, Calendar(zone)).ended) {
      runs.push_back(fmt::format("{}{} {}s {} core-s", name_of(run.ended_by),
                                 run.run_count.value_or(0), run.walltime_s, run.core_s.value()));
    }
    if (!first) first = runs;
    EXPECT_EQ(runs, *first);
  } while (std::ranges::next_permutation(events, {}, &Event::text).found);
  return *first;
}

TEST(Events, AnEmptyRerunEndsTheStartBeforeIt) {
  EXPECT_THAT(
      runs_from({}, {started(0, 1), started(5, 2), requeued(7), requeued(9), started(10, 3)}),
      ElementsAre("R2 120s 120 core-s"));
}

TEST(Events, AJobMayRestartWithinTheSecond) {
  EXPECT_THAT(runs_from({ended(5, 2)}, {started(0, 1), requeued(5), started(5, 2)}),
              ElementsAre("R1 300s 300 core-s", "E2 3300s 3300 core-s"));
}

TEST(Events, ARerunDoesNotReachPastARunThatHasItsEnd) {
  EXPECT_THAT(runs_from({ended(5, 2)}, {started(0, 1), requeued(9)}),
              ElementsAre("E2 3300s 3300 core-s"));
}

TEST(Events, ARerunAcrossTheEndOfSummerTimeKeepsItsLength) {
  const Event start{"11/03/2024 00:30:00;S;1.oak;user=wren start=1730615400 exec_host=a/0"};
  EXPECT_THAT(runs_from({}, {start, {"11/03/2024 02:30:00;R;1.oak;"}}, "America/Denver"),
              ElementsAre("R0 10800s 10800 core-s"));
}

TEST(Events, ADeletionEndsOnlyAJobThatWasRunning) {
  const auto length_of_last = [](const std::vector<jobmeter::Run>& whole,
                                 std::vector<Event> events) {
    events.push_back({"01/01/1970 01:09:00;D;1.oak;requestor=wren@oak"});
    const LoggedRuns runs = apply_events(whole, events, Calendar("UTC"));
    const bool deleted =
        !runs.unended.empty() && runs.unended.back().ended_by == EndedBy::kDeletion;
    return deleted ? runs.unended.back().walltime_s : -1;
  };
  EXPECT_EQ(length_of_last({}, {started(0, 1)}), 540);
  EXPECT_EQ(length_of_last({}, {{started(0, 1).text + " Resource_List.walltime=00:02:00"}}), 120);
  EXPECT_EQ(length_of_last({}, {started(0, 1), requeued(2), started(5, 2)}), 240);
  EXPECT_EQ(length_of_last({}, {started(0, 1), requeued(2)}), -1);
  EXPECT_EQ(length_of_last({}, {started(0, 1), started(1, 2)}), -1);
  EXPECT_EQ(length_of_last({}, {started(10, 1)}), -1);
  EXPECT_EQ(length_of_last({ended(0, 1)}, {started(0, 1)}), -1);
}

TEST(Events, EachPhaseOfANodeReleaseCountsWithItsOwnCores) {
  const auto phase = [](char type, int second, const char* rest) {
    return Event{
        fmt::format("01/01/1970 01:00:{};{};1.oak;user=wren start=3600 {}", second, type, rest)};
  };
  const std::vector<Event> events = {phase('u', 12, "exec_host=a/0+b/0 resources_used.walltime=12"),
                                     phase('c', 12, "exec_host=a/0"),
                                     phase('e', 41, "exec_host=a/0 resources_used.walltime=29")};
  const auto whole = run_on("a/0+b/0", 3600, 29, 4);
  EXPECT_THAT(runs_from({whole}, events), ElementsAre("E0 41s 53 core-s"));
  EXPECT_THAT(runs_from({whole}, {events[0], events[1]}), ElementsAre("E0 41s 53 core-s"));
}

TEST(Events, ACutOffRecordGivesWayToTheWholeOne) {
  const Event cut{
      "01/01/1970 02:00:00;E;1.oak;user=wren start=3600 exec_host=a/0 end=7200 "
      "Exit_status=0 resources_used.cput=1 resources_used.walltime=36"};
  EXPECT_THAT(runs_from({}, {cut}), ElementsAre("E0 36s 36 core-s"));
  EXPECT_THAT(runs_from({ended(0, 1)}, {cut}), ElementsAre("E1 3600s 3600 core-s"));
}

}  // namespace
}  // namespace jobmeter
