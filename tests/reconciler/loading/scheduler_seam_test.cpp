// A scheduler that the rest of the code has never heard of is read, matched and estimated.

#include <gtest/gtest.h>

#include <sstream>

#include "reconciler/answers/job_lookup.h"
#include "reconciler/figures/diagnosis.h"
#include "reconciler/loading/derive.h"
#include "reconciler/loading/ingest.h"
#include "support/temp_dir.h"

namespace jobmeter {
namespace {

// Its lines are: job id, user, start, end, CPU seconds.
class ToyReader : public LogReader {
 public:
  explicit ToyReader(Batch& batch) : batch_(batch) {}

  std::optional<OpenEnd> read(const Source& source, bool, const NextLine& next_line) override {
    while (const auto line = next_line()) {
      Run run{
          .hosts = "n1*2", .node_count = 1, .core_count = 2, .location = {source.id, line->number}};
      std::istringstream(std::string(line->text)) >> run.job_id >> run.user >> run.start_time >>
          run.end_time >> run.logged_cput_s.emplace();
      run.digest = content_digest(run);
      derive_usage(run);
      batch_.runs.push_back(run);
    }
    return std::nullopt;
  }
  void flush() override {}

 private:
  Batch& batch_;
};

class ToyFormat : public LogFormat {
  std::optional<LogIdentity> recognise(const Source&, const NextLine&) const override {
    return LogIdentity();
  }
  std::unique_ptr<LogReader> reader(Batch& batch) const override {
    return std::make_unique<ToyReader>(batch);
  }
  LoggedRuns piece_together(std::vector<Run> runs, const std::vector<Event>&,
                            const Calendar&) const override {
    return {std::move(runs)};
  }
  std::int64_t rewrite(const Source&, const NextLine&, const CorrectedCput&,
                       Patcher&) const override {
    return 0;
  }
};

TEST(SchedulerSeam, AnotherLogFormatNeedsNoOtherChange) {
  const TempDir folder;
  const Schedulers schedulers = {{"toy", std::make_shared<ToyFormat>()}};
  Database database(folder.path() / "db", Database::Access::kCreate, "UTC");
  const NamedPaths paths =
      resolve_paths({folder.write("log", "1 wren 1000 2000 0\n2 wren 1000 2000 0\n")},
                    {folder.write("records", to_json_line({"1", "n1", "wren", 1'000'000, 2'000'000,
                                                           "epilogue", 700'000'000}))});
  IngestResult result;
  ingest(database, database.add_cluster("elm", "toy"), schedulers, {.paths = paths.readable},
         result);
  bring_up_to_date(database, schedulers);

  const Database snapshot(folder.path() / "db", Database::Access::kRead);
  const auto run_of = [&](const char* id) {
    return look_up_job(snapshot, schedulers, id, "elm", 0).jobs.at(0).first();
  };
  const CorrectedRun measured = run_of("1");
  EXPECT_EQ(std::pair(*measured.cput_s, measured.cput_source),
            std::pair(700L, Evidence::kMeasured));
  EXPECT_EQ(run_of("2").estimate, (Estimate{700, 0, 2000, "same_job_name", 1}));
}

}  // namespace
}  // namespace jobmeter
