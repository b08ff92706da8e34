#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "mom_hook/runs/count.h"
#include "mom_hook/runs/sessions.h"
#include "mom_hook/runs/spool.h"
#include "support/temp_dir.h"

namespace jobmeter::node {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using RunState = node::Run;  // Inside a test, Run is GoogleTest's.

// Jobs outlive an upgrade, so this text must stay readable.
constexpr std::string_view kFormat1Run =
    R"({"by_pbs_hook":false,"counters":[{"baseline":{"system_usec":1,"total_usec":3,"user_usec":2},)"
    R"("cgroup":"/cg/torque/1.head","kind":"scheduler"}],"ended_doubtful_usec":5,)"
    R"("ended_sessions":{"system_usec":0,"total_usec":4,"user_usec":4},)"
    R"("first_process":{"pid":7,"start_ticks":8},"gaps":["task_missed"],"has_one_node":false,)"
    R"("has_ssh_route":true,"hierarchy":"/cg","job_file_seen":true,"job_id":"1.head",)"
    R"("on_first_node":true,"opened_ms":1000,"task_route":"service","uid":500,"user":"alice","v":1})";

TEST(RunFormat, Format1IsReadAndWrittenAsItIs) {
  const auto run = parse_run(kFormat1Run);
  ASSERT_TRUE(run);
  EXPECT_EQ(run->counters.at(0).kind, CounterKind::kScheduler);
  EXPECT_EQ(serialize(*run), std::string(kFormat1Run) + '\n');
}

TEST(RunFormat, AFileCutShortOrOfALaterFormatIsNoRun) {
  for (std::size_t length = 0; length < kFormat1Run.size(); ++length) {
    EXPECT_FALSE(parse_run(kFormat1Run.substr(0, length)));
  }
  EXPECT_FALSE(parse_run(R"({"v":2,"job_id":"1.head"})"));
  EXPECT_FALSE(parse_run(R"({"v":1,"job_id":7})"));
}

TEST(RunKey, IsOneSafeFileNameForEachJobId) {
  EXPECT_EQ(run_key("35[1].head-2", 9), "35%5B1%5D.head-2@9");
  EXPECT_TRUE(rc::check([](const std::string& one, const std::string& other) {
    const std::string key = run_key(one, 1'798'220'167'200);
    RC_ASSERT(key.find_first_of(std::string("/\n\0", 3)) == std::string::npos);
    RC_ASSERT(key.size() < 200U && key[0] != '.');
    const bool is_short = one.size() < 50 && other.size() < 50;
    RC_ASSERT(!is_short || (key_prefix(one) == key_prefix(other)) == (one == other));
  }));
}

TEST(Count, DoubtStaysBesideTheTotalAndABaselineOutsideIt) {
  const TempDir dir;
  for (const char* name : {"job/cpu.stat", "ssh/cpu.stat", "doubt/cpu.stat"}) {
    dir.write(name, "usage_usec 100\nuser_usec 70\nsystem_usec 30\n");
  }
  const RunState run{.has_one_node = true,
                     .counters = {{dir.path() / "job", CounterKind::kScheduler, {10, 7, 3}},
                                  {dir.path() / "ssh", CounterKind::kSsh},
                                  {dir.path() / "doubt", CounterKind::kDoubtfulSsh}},
                     .ended_sessions = {1000, 1000, 0},
                     .ended_doubtful_usec = 5};
  const NodeRecord record = make_record({}, run, read_usage(run), std::nullopt, "epilogue");
  EXPECT_EQ(record.cpu_usec, 1190);
  EXPECT_EQ(record.system_usec, 57);
  EXPECT_EQ(record.ambiguous_usec, 105);
  EXPECT_THAT(record.gaps, ElementsAre("ambiguous_ssh"));
}

class SharedSession : public testing::Test {
 protected:
  // Jobs 1 and 2 were open when the session began. Job 3 came later.
  void SetUp() override {
    store_.prepare();
    for (const std::string id : {"1", "2", "3"}) {
      RunState run{.job_id = id, .user = "alice"};
      if (id != "3") run.counters = {{"/ssh", CounterKind::kDoubtfulSsh}};
      store_.save(run);
    }
  }

  void name(const std::set<std::string>& ids) { attribute_session(store_, {"/ssh", "alice"}, ids); }
  RunState job(const std::string& id) { return store_.run_of_job(id).value(); }

 private:
  TempDir dir_;
  RunStore store_{dir_.path() / "state"};
};

TEST_F(SharedSession, GoesToTheOneOpenJobThatItNames) {
  name({"2", "somebody else's"});
  EXPECT_THAT(job("1").counters, IsEmpty());
  EXPECT_EQ(job("2").counters.at(0).kind, CounterKind::kSsh);
  EXPECT_THAT(job("2").gaps, IsEmpty());
}

TEST_F(SharedSession, StaysInDoubtIfItNamesTwo) {
  name({"1", "2"});
  EXPECT_EQ(job("1").counters.at(0).kind, CounterKind::kDoubtfulSsh);
  EXPECT_THAT(job("3").gaps, IsEmpty());
}

TEST_F(SharedSession, IsAGapForBothIfALaterJobUsesItToo) {
  name({"1"});
  name({"3"});
  EXPECT_THAT(job("1").gaps, ElementsAre("ambiguous_ssh"));
  EXPECT_THAT(job("2").gaps, IsEmpty());
  EXPECT_THAT(job("3").gaps, ElementsAre("ambiguous_ssh"));
}

TEST(Spool, TheCapDeletesTheOldestDaysAndNothingElse) {
  const TempDir dir;
  for (const char* name : {"20240229.jsonl", "20240301.jsonl", "20240302.jsonl", "20240230.jsonl",
                           "20240101.jsonl.bak", "notes"}) {
    dir.write(std::string("n1/") + name, std::string(400'000, 'x'));
  }
  cap_spool({.records_dir = dir.path(), .host = "n1", .spool_limit_mb = 1});
  EXPECT_THAT(names_in(dir.path() / "n1"),
              ElementsAre("20240101.jsonl.bak", "20240230.jsonl", "20240301.jsonl",
                          "20240302.jsonl", "notes"));
  EXPECT_EQ(day_file_name(1'709'251'199'999), "20240229.jsonl");
}

}  // namespace
}  // namespace jobmeter::node
