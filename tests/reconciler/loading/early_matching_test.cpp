#include "reconciler/loading/early_matching.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <map>
#include <set>

#include "reconciler/model/calendar.h"

namespace jobmeter {
namespace {

constexpr std::int64_t kFirstDayTime = 20'000 * kDayS;

// Each job has a record on each of two nodes, and a node has a file for each day.
struct MatchedSite {
  std::int64_t end_time_of(std::int64_t job) const {
    return kFirstDayTime + job * kDayS / jobs_per_day;
  }

  std::int64_t file_of(std::int64_t job, int node) const { return job / jobs_per_day * 2 + node; }

  void send_runs(const HandOn& send) const {
    Batch batch;
    for (std::int64_t i = 0; i < days * jobs_per_day; ++i) {
      const std::int64_t job = logs_run_backwards ? days * jobs_per_day - 1 - i : i;
      batch.runs.push_back({.job_id = fmt::format("{}.oak", job),
                            .start_time = end_time_of(job) - 60,
                            .end_time = end_time_of(job),
                            .hosts = "n0*1+n1*1"});
      if (batch.runs.size() == 7) send(batch);
    }
    send(batch);
  }

  void send_records(const HandOn& send) const {
    Batch batch{.next_day_time = kFirstDayTime};
    send(batch);
    for (std::int64_t day = 0; day < days; ++day) {
      for (int node = 0; node < 2; ++node) {
        for (std::int64_t job = day * jobs_per_day; job < (day + 1) * jobs_per_day; ++job) {
          const NodeRecord record{.job_id = fmt::format("{}.oak", job),
                                  .host = fmt::format("n{}", node),
                                  .opened_ms = (end_time_of(job) - 60) * 1000,
                                  .closed_ms = end_time_of(job) * 1000,
                                  .cpu_usec = job * 1'000'000,
                                  .timeline = TimelineText{std::string(timeline_bytes, ' ')}};
          batch.records.push_back(
              std::make_unique<SpooledRecord>(SpooledRecord{record, {file_of(job, node), job}}));
          batch.next_day_time = kFirstDayTime + day * kDayS;
          if (batch.records.size() == 5) send(batch);
        }
        batch.finished.emplace_back(day * 2 + node, Cursor());
      }
      batch.next_day_time = day + 1 < days ? kFirstDayTime + (day + 1) * kDayS : INT64_MAX;
      send(batch);
    }
  }

  // Checks that all comes out once, and a file's end after its records. Counts the matches.
  std::int64_t match_count() const {
    std::set<std::string> runs;
    std::map<std::int64_t, std::int64_t> records_by_file;
    std::int64_t finished = 0;
    std::int64_t matched = 0;
    const auto take = [&](Batch& batch) {
      for (const Run& run : batch.runs) EXPECT_TRUE(runs.insert(run.job_id).second);
      for (const auto& spooled : batch.records) ++records_by_file[spooled->location.source_id];
      for (const auto& [file, cursor] : batch.finished)
        EXPECT_EQ(records_by_file[file], jobs_per_day) << file;
      finished += std::ssize(batch.finished);
      for (const EarlyMatch& match : batch.matches) {
        const std::int64_t job = std::stoll(batch.runs[match.run].job_id);
        EXPECT_EQ(batch.records[match.first_record]->location.line, job);
        EXPECT_EQ(match.figures.measured_cput_s,
                  job * static_cast<std::int64_t>(match.record_count));
        if (match.record_count == 2) ++matched;
      }
      batch = {};
    };
    Channel<Batch> records(4, [&](const HandOn& send) { send_records(send); });
    match_early([&](const HandOn& send) { send_runs(send); }, records, Cluster(), take);
    EXPECT_EQ(std::ssize(runs), days * jobs_per_day);
    EXPECT_EQ(finished, 2 * days);
    return matched;
  }

  std::int64_t days = 4;
  std::int64_t jobs_per_day = 300;
  std::size_t timeline_bytes = 0;
  bool logs_run_backwards = false;
};

TEST(EarlyMatching, EveryRunOfAnOrderlyLogMeetsItsRecords) {
  EXPECT_EQ(MatchedSite().match_count(), 1200);
}

TEST(EarlyMatching, RecordsThatLieFarBehindTheLogGoOnUnmatched) {
  const std::int64_t matched = MatchedSite{.logs_run_backwards = true}.match_count();
  EXPECT_GE(matched, 300);
  EXPECT_LT(matched, 1200);
}

TEST(EarlyMatching, RecordsThatDoNotFitIntoMemoryGoOnUnmatched) {
  const std::int64_t matched =
      MatchedSite{.days = 2, .jobs_per_day = 60, .timeline_bytes = 1 << 20}.match_count();
  EXPECT_GT(matched, 0);
  EXPECT_LT(matched, 120);
}

}  // namespace
}  // namespace jobmeter
