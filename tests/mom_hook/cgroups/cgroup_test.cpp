#include "mom_hook/cgroups/cgroup.h"

#include <gmock/gmock.h>

#include "mom_hook/cgroups/hierarchy.h"
#include "mom_hook/system/files.h"
#include "support/temp_dir.h"

namespace jobmeter::node {
namespace {

TEST(Hierarchies, OnAHybridHostV2ComesFirst) {
  const auto found = parse_hierarchies(
      "25 1 0:22 / /sys/fs/cgroup ro shared:9 - tmpfs tmpfs ro,mode=755\n"
      "26 25 0:23 / /sys/fs/cgroup/cpuset rw shared:1 - cgroup cgroup rw,cpuset\n"
      "27 25 0:24 /lxc/n1 /sys/fs/cgroup/cpu,cpuacct rw - cgroup cgroup rw,cpuacct,cpu\n"
      "28 25 0:25 / /sys/fs/cgroup/unified rw shared:2 master:1 - cgroup2 cgroup2 rw\n");
  EXPECT_THAT(found, testing::ElementsAre(Hierarchy{2, "/sys/fs/cgroup/unified", "/"},
                                          Hierarchy{1, "/sys/fs/cgroup/cpu,cpuacct", "/lxc/n1"}));
}

TEST(Hierarchies, AProcessIsFoundBelowTheMountPoint) {
  const char* text = "5:cpuset:/a\n4:cpuacct,cpu:/lxc/n1/job:1\n0::/\n";
  EXPECT_EQ(parse_cgroup({2, "/v2", "/"}, text), "/v2");
  EXPECT_EQ(parse_cgroup({1, "/v1", "/lxc/n1"}, text), "/v1/job:1");
  EXPECT_EQ(parse_cgroup({1, "/v1", "/lxc/n2"}, text), std::nullopt);
  EXPECT_EQ(parse_cgroup({2, "/v2", "/"}, "0::/../outside\n"), std::nullopt);
  EXPECT_TRUE(is_within("/v2/job/task", "/v2/job"));
  EXPECT_FALSE(is_within("/v2/job2", "/v2/job"));
}

TEST(CpuTime, IsReadFromEitherVersionAndIsUnknownOtherwise) {
  const TempDir dir;
  dir.write("v2/cpu.stat", "usage_usec 9000000000000\nuser_usec 7\nsystem_usec 2\nnice_usec 1\n");
  dir.write("v1/cpu.stat", "nr_periods 0\n");
  dir.write("v1/cpuacct.usage", "4000000999\n");
  dir.write("v1/cpuacct.stat", "user 297\nsystem 99\n");
  dir.write("odd/cpu.stat", "usage_usec lots\n");
  EXPECT_EQ(read_cpu_time(dir.path() / "v2"), (CpuTime{9'000'000'000'000, 7, 2}));
  EXPECT_EQ(read_cpu_time(dir.path() / "v1"), (CpuTime{4'000'000, 3'000'000, 1'000'000}));
  EXPECT_EQ(read_cpu_time(dir.path() / "odd"), std::nullopt);
  EXPECT_EQ(read_cpu_time(dir.path() / "gone"), std::nullopt);
}

TEST(MoveProcess, IsRefusedWhereItWouldCostTheRightToRealTime) {
  EXPECT_TRUE(may_use_real_time("Max realtime priority     0            99           \n"));
  EXPECT_TRUE(may_use_real_time("Max realtime priority     unlimited    unlimited    \n"));
  EXPECT_FALSE(may_use_real_time("Max realtime priority     0            0            \n"));
}

TEST(MoveProcess, NeverWritesAPidThatHasPassedToAnother) {
  const TempDir dir;
  const auto procs = dir.write("cgroup.procs", "");
  ProcessId earlier = find_process(getpid()).value().id;
  --earlier.start_ticks;
  EXPECT_THROW(move_process(earlier, dir.path()), std::runtime_error);
  EXPECT_EQ(read_file(procs), "");
}

}  // namespace
}  // namespace jobmeter::node
