#include "reconciler/reading/listed_hosts.h"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "reconciler/loading/derive.h"
#include "reconciler/loading/ingest.h"
#include "reconciler/schedulers/slurm/node_list.h"
#include "reconciler/schedulers/slurm/slurm.h"
#include "reconciler/store/sqlite/query.h"
#include "support/temp_dir.h"

namespace jobmeter {
namespace {

TEST(Sinfo, GivesTheThreadsThatSlurmHandsOut) {
  EXPECT_THAT(
      parse_sinfo("CLUSTER: elm\n"
                  "a|128|2|32|2|NO\na|128|2|32|2|FORCE:1\n"
                  "b|64|2|32|2|EXCLUSIVE\n"
                  "c|64|2|32|1|YES:4\nc|64|2|32|1|NO\n"
                  "d|96|96|1|1|FORCE:2\n"
                  "e|0|0|0|0|NO\n"),
      testing::ElementsAre(ListedHost{"a", 128, 2}, ListedHost{"b", 64, 1},
                           ListedHost{"c", 64, 1, true}, ListedHost{"d", 96, std::nullopt, true}));
}

TEST(Sinfo, RefusesAnAnswerThatIsCutOrOfAnotherForm) {
  for (const char* answer : {"a|128|2|32|2|N", "a|64+|2|32|2|NO\n", "a|128|2|32|2\n",
                             "|128|2|32|2|NO\n", "a|1|99999999999|99999999999|1|NO\n"})
    EXPECT_THROW(parse_sinfo(answer), std::runtime_error) << answer;
}

class ListedCluster : public testing::Test {
 protected:
  static constexpr std::int64_t kNoon = 1'709'553'600;

  // A job of 100 s whose nodes used 900 J.
  void read_job(int id, const char* nodes, int cpus, std::int64_t start = kNoon) {
    const auto log = folder_.write(
        std::to_string(id),
        fmt::format("JobID|User|Start|End|State|AllocCPUS|NodeList|ConsumedEnergyRaw|TotalCPU\n"
                    "{}|wren|{}|{}|COMPLETED|{}|{}|900|01:00.000\n",
                    id, start, start + 100, cpus, nodes));
    IngestResult result;
    ingest(database_, cluster_, schedulers_, {.paths = resolve_paths({log}, {}).readable}, result);
    bring_up_to_date(database_, schedulers_);
  }

  void read_jobs() {
    read_job(1, "a", 8);
    read_job(2, "a", 4, kNoon + 100);
    read_job(3, "a,b", 12, kNoon + 200);
    read_job(4, "c", 8);
    read_job(5, "unlisted", 8);
  }

  void list(std::string_view answer, std::int64_t now = kNoon + 1000) {
    note_listed_hosts(database_, cluster_, parse_sinfo(answer), now);
    bring_up_to_date(database_, schedulers_);
  }

  // Each run's threads and joules.
  std::string figures() {
    return Query(database_, R"(
        SELECT group_concat(ifnull(threads_per_core, '?') || ':' || ifnull(round(energy_j), '?'), ' ')
        FROM (SELECT * FROM runs ORDER BY job_id))")
        .single<std::string>()
        .value();
  }

  static constexpr const char* kAnswer = "a|8|1|4|2|NO\nb|4|1|4|2|NO\nc|8|1|4|2|FORCE:4\n";
  static constexpr const char* kFigures = "2:900.0 2:? ?:900.0 2:? ?:?";
  TempDir folder_;
  Schedulers schedulers_ = {slurm_scheduler()};
  Database database_{folder_.path() / "db", Database::Access::kCreate, "UTC"};
  Cluster cluster_ = database_.add_cluster("elm", "slurm");
};

TEST_F(ListedCluster, GivesThreadsAndEnergyToRunsThatWereReadBefore) {
  read_jobs();
  list(kAnswer);
  EXPECT_EQ(figures(), kFigures);
}

TEST_F(ListedCluster, GivesTheSameToRunsThatAreReadAfter) {
  list(kAnswer);
  read_jobs();
  EXPECT_EQ(figures(), kFigures);
}

TEST_F(ListedCluster, WritesNothingWhenNothingHasChanged) {
  read_jobs();
  list(kAnswer);
  const int changes = database_.sql().getTotalChanges();
  list(kAnswer, kNoon + 2000);
  list("", kNoon + 3000);
  EXPECT_EQ(database_.sql().getTotalChanges(), changes);
}

TEST_F(ListedCluster, AHostThatChangesLeavesItsEarlierRunsAlone) {
  list("a|8|1|4|2|NO\n", kNoon - 1000);
  read_job(1, "a", 8);
  read_job(2, "a", 8, kNoon + 2000);
  list("a|16|1|16|1|NO\n", kNoon + 1000);
  EXPECT_EQ(figures(), "2:900.0 1:?");
}

}  // namespace
}  // namespace jobmeter
