#include <fmt/format.h>
#include <gtest/gtest.h>

#include "mom_hook/hardware/history.h"
#include "support/temp_dir.h"

namespace jobmeter::node {
namespace {

// Four cores, each with the CPUs n and n + 4.
class ThreadedNode : public testing::Test {
 protected:
  ThreadedNode() {
    root_.write("devices/system/cpu/online", "0-7\n");
    for (int cpu = 0; cpu < 8; ++cpu) set_siblings(cpu, fmt::format("{},{}", cpu % 4, cpu % 4 + 4));
  }

  void set_siblings(int cpu, const std::string& list) const {
    root_.write(fmt::format("devices/system/cpu/cpu{}/topology/thread_siblings_list", cpu), list);
  }

  NodeHardware recorded(const char* cpus_allowed) {
    node_.facts = read_node_facts(config_, node_.facts);
    RunHistory run;
    run.cpus_allowed = cpus_allowed;
    return describe_run(config_, node_, run).hardware;
  }

  TempDir root_;
  HardwareConfig config_{.sysfs_root = root_.path(), .proc_root = root_.path()};
  NodeHistory node_;
};

TEST_F(ThreadedNode, RecordsItsThreadsAndTheCoresThatARunHad) {
  EXPECT_EQ(recorded("0-1,4-5").threads_per_core, 2);
  EXPECT_EQ(recorded("0-1,4-5").cores_allowed, 2);
  EXPECT_EQ(recorded("0-2").cores_allowed, 3);
  EXPECT_EQ(recorded("").cores_allowed, std::nullopt);
}

TEST_F(ThreadedNode, HasOneThreadWhereOnlyCoresAreHandedOut) {
  config_.slots = 4;
  EXPECT_EQ(recorded("0,4").threads_per_core, 1);
}

TEST_F(ThreadedNode, NoticesThatThreadsWereTurnedOff) {
  EXPECT_EQ(recorded("0").threads_per_core, 2);
  root_.write("devices/system/cpu/online", "0-3\n");
  EXPECT_EQ(recorded("0").threads_per_core, 1);
}

TEST_F(ThreadedNode, GivesNoNumberWhereCoresDiffer) {
  for (const int cpu : {3, 7}) set_siblings(cpu, std::to_string(cpu));
  EXPECT_EQ(recorded("0").threads_per_core, std::nullopt);
}

}  // namespace
}  // namespace jobmeter::node
