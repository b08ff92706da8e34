#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <random>

#include "mom_hook/hardware/program_accounts.h"
#include "mom_hook/meters/meter.h"
#include "parsers/text.h"

namespace jobmeter::node {
namespace {

TEST(Programs, EachGetsWhatItsProcessesUsedBetweenSamples) {
  ProgramAccounts accounts;
  book_programs(accounts, {100, {{10, 50, 30, "/a"}, {11, 60, 20, "/a"}, {12, 70, 5, "/sh"}}}, 60);
  // 11 has ended and its pid is used again. 12 has become /b.
  book_programs(accounts, {200, {{10, 50, 90, "/a"}, {11, 150, 7, "/c"}, {12, 70, 45, "/b"}}}, 200);
  EXPECT_EQ(booked_programs(accounts),
            (ProgramTimes{{"/a", 110}, {"/b", 40}, {"/c", 7}, {"/sh", 5}}));
}

TEST(Programs, AProcessThatASampleMissedIsNotBookedTwice) {
  ProgramAccounts accounts;
  book_programs(accounts, {100, {{10, 50, 30, "/a"}}}, 1000);
  book_programs(accounts, {200, {}}, 2000);
  book_programs(accounts, {300, {{10, 50, 90, "/a"}}}, 3000);
  book_programs(accounts, {400, {{10, 50, 100, "/a"}}}, 4000);
  EXPECT_EQ(booked_programs(accounts), (ProgramTimes{{"/a", 40}}));
}

TEST(Programs, ALateProgramCatchesUpWithManyEarlierOnes) {
  ProgramAccounts accounts;
  std::int64_t ticks = 0;
  for (pid_t pid = 1; pid <= 500; ++pid, ticks += 10)
    book_programs(accounts, {ticks, {{pid, ticks, 60, "/early" + std::to_string(pid)}}}, kMicro);
  const std::int64_t started = ticks;
  for (std::int64_t usec = 30; usec <= 300; usec += 30, ticks += 10)
    book_programs(accounts, {ticks, {{999, started, usec, "/late"}}}, kMicro);
  EXPECT_EQ(booked_programs(accounts).front(), (ProgramTime{"/late", 300}));
  EXPECT_LE(accounts.usec_by_path.size(), 32U);
}

TEST(Programs, ARecordHasTheLargestEightAndNeverMoreThanItsCount) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a test must repeat.
  for (int round = 0; round < 200; ++round) {
    ProgramAccounts accounts;
    std::int64_t run_usec = 0;
    for (std::int64_t ticks = 0; ticks < 10; ++ticks) {
      BusyProcesses now{ticks};
      for (pid_t pid = 0; pid < 20; ++pid)
        now.processes.push_back({pid, ticks / 3, static_cast<std::int64_t>(random() % 1000),
                                 std::to_string(random() % 50)});
      book_programs(accounts, now, run_usec += static_cast<std::int64_t>(random() % 5000));
    }
    const std::int64_t count_usec = run_usec - round;
    const ProgramTimes programs = programs_for_record(booked_programs(accounts), count_usec);
    std::int64_t sum_usec = 0;
    for (const ProgramTime& program : programs) sum_usec += program.cpu_usec;
    EXPECT_LE(sum_usec, count_usec);
    EXPECT_LE(programs.size(), kMostPrograms);
    EXPECT_TRUE(std::ranges::is_sorted(programs, std::greater(), &ProgramTime::cpu_usec));
  }
}

TEST(Programs, AShellThatDidNextToNothingIsLeftOut) {
  EXPECT_EQ(programs_for_record({{"/bin/sh", 9}}, 1000), ProgramTimes());
}

TEST(Programs, APathIsBoundedTextThatKeepsItsName) {
  EXPECT_EQ(program_path("/home/a.out (deleted)"), "/home/a.out");
  const std::string path = program_path("/home/" + std::string(4000, '\xE9') + "/solver");
  EXPECT_LT(path.size(), 750U);
  EXPECT_TRUE(path.starts_with("/home/") && path.ends_with("/solver"));
  EXPECT_EQ(path, valid_utf8(path));
}

TEST(Programs, ARealProcessIsReadAndOneThatHasGoneIsNot) {
  const std::vector<BusyProcess> busy = read_busy_processes({getpid(), 1 << 23});
  ASSERT_EQ(busy.size(), 1U);
  EXPECT_EQ(busy[0].program, std::filesystem::read_symlink("/proc/self/exe"));
  EXPECT_GT(busy[0].cpu_usec, 0);
  EXPECT_LE(busy[0].start_ticks, uptime_ticks());
}

}  // namespace
}  // namespace jobmeter::node
