#include <gtest/gtest.h>

#include "reconciler/figures/diagnosis.h"
#include "support/logged_runs.h"

namespace jobmeter {
namespace {

const std::string kHour = "start=1000 end=4600 Exit_status=0 ";

std::string_view diagnosis_of(const std::string& hosts, int walltime_s, int cput_s,
                              int status = 0) {
  return name_of(run_on(hosts, 1000, walltime_s, cput_s, status).diagnosis);
}

TEST(Diagnosis, FollowsItsTableUpToEachBoundary) {
  EXPECT_EQ(diagnosis_of("a/0", 100, -1), "impossible");
  EXPECT_EQ(diagnosis_of("a/0", 100, 204'861), "impossible");
  EXPECT_EQ(diagnosis_of("a/0", 100, 204'860), "ok");
  EXPECT_EQ(diagnosis_of("a/0", 59, 0), "ok");
  EXPECT_EQ(diagnosis_of("a/0", 60, 0), "zero");
  EXPECT_EQ(diagnosis_of("a/0", 60, 0, 127), "idle");
  EXPECT_EQ(diagnosis_of("a/0", 60, 0, 128), "zero");
  EXPECT_EQ(diagnosis_of("a/0+b/0", 60, 0, -3), "idle");
  EXPECT_EQ(diagnosis_of("a/0+b/0", 60, 0, 1), "launcher_only");
  EXPECT_EQ(diagnosis_of("a/0-1+b/0", 1000, 19), "launcher_only");
  EXPECT_EQ(diagnosis_of("a/0-1+b/0", 1000, 20), "ok");
  EXPECT_EQ(diagnosis_of("a/0", 600, 5), "near_zero");
  EXPECT_EQ(diagnosis_of("a/0", 599, 5), "ok");
  EXPECT_EQ(diagnosis_of("a/0+b/0", 1000, 849), "ok");
  EXPECT_EQ(diagnosis_of("a/0+b/0", 1000, 850), "first_node_only");
  EXPECT_EQ(diagnosis_of("a/0+b/0", 1000, 1050), "first_node_only");
  EXPECT_EQ(diagnosis_of("a/0+b/0", 1000, 1051), "ok");
}

TEST(Diagnosis, NearZeroIsEstimatedOnlyForSeveralCoresAndAGoodExit) {
  EXPECT_EQ(remedy_for(run_on("a/0-1", 1000, 600, 5)), Remedy::kSimilarRuns);
  EXPECT_EQ(remedy_for(run_on("a/0-1", 1000, 600, 5, 1)), Remedy::kNone);
  EXPECT_EQ(remedy_for(run_on("a/0", 1000, 600, 5)), Remedy::kNone);
}

TEST(Diagnosis, ATenthOfOneCoreIsRealWorkHoweverWideTheNode) {
  EXPECT_EQ(diagnosis_of("a/0-191", 1000, 99), "near_zero");
  EXPECT_EQ(diagnosis_of("a/0-191", 1000, 100), "ok");
  EXPECT_EQ(diagnosis_of("a/0-191+b/0", 1000, 99), "launcher_only");
  EXPECT_EQ(diagnosis_of("a/0-191+b/0", 1000, 100), "ok");
}

TEST(Diagnosis, AFigureThatFitsTheRanksOrTheirThreadsIsNotTheFirstNodes) {
  const auto with_select = [](const std::string& chunk) {
    return run_with(kHour + "exec_host=a/0*8+b/0*8 Resource_List.select=2:ncpus=8" + chunk +
                    " resources_used.cput=28000")
        .diagnosis;
  };
  EXPECT_EQ(with_select(""), Diagnosis::kFirstNodeOnly);
  EXPECT_EQ(with_select(":mpiprocs=8"), Diagnosis::kFirstNodeOnly);
  EXPECT_EQ(with_select(":mpiprocs=4:ompthreads=2"), Diagnosis::kOk);
  EXPECT_EQ(with_select(":mpiprocs=1:ompthreads=4"), Diagnosis::kOk);
}

TEST(LoggedRun, EachSchedulerHasItsOwnStatusesForAFailedLaunch) {
  const auto failed = [](const std::string& status, const char* vnode) {
    return run_with("start=1000 end=2000 exec_host=a/0 Exit_status=" + status + vnode)
        .launch_failed;
  };
  EXPECT_TRUE(failed("-14", ""));
  EXPECT_FALSE(failed("-10", ""));
  EXPECT_FALSE(failed("-14", " exec_vnode=(a:ncpus=1)"));
  EXPECT_TRUE(failed("-10", " exec_vnode=(a:ncpus=1)"));
}

TEST(LoggedRun, GpusThatTheRequestLeavesOpenAreUnknown) {
  EXPECT_EQ(run_with(kHour + "exec_host=a/0 Resource_List.gres=matlab:4%gpu").gpu_count, 1);
  EXPECT_EQ(run_with(kHour + "exec_host=a/0+b/0 Resource_List.gres=gpus:2").gpu_count,
            std::nullopt);
  EXPECT_EQ(run_with(kHour + "exec_host=a/0 Resource_List.gres=matlab:4").gpu_count, 0);
  EXPECT_EQ(run_with(kHour + "exec_vnode=(a:ncpus=1:gpus=2)").gpu_count, 2);
}

TEST(LoggedRun, ACraysNodesAreNotItsLoginNode) {
  EXPECT_EQ(run_with(kHour + "exec_host=in/0+in/1 exec_vnode=(x_11_0:ncpus=4)+(x_11_1:ncpus=4) "
                             "Resource_List.select=2:vntype=cray_compute")
                .hosts,
            "x_11*8");
  const auto wide = run_with(
      kHour +
      "exec_host=in/0 Resource_List.mppwidth=9 Resource_List.mppnppn=4 Resource_List.mppdepth=2");
  EXPECT_EQ(std::tuple(wide.hosts, wide.node_count, wide.core_count), std::tuple("", 3, 18));
}

TEST(LoggedRun, MoabAndTaskRequestsCanAskForWholeNodes) {
  EXPECT_TRUE(run_with(kHour + "exec_host=a/0 x=NACCESSPOLICY:SINGLEJOB").exclusive);
  EXPECT_TRUE(run_with(kHour + "Resource_Request_2.0=-L tasks=1:place=node").exclusive);
  EXPECT_FALSE(run_with(kHour + "exec_host=a/0 Resource_List.naccesspolicy=shared").exclusive);
}

TEST(LoggedRun, MemoryHeldIsMemThenPmemForEachCoreThenNone) {
  EXPECT_EQ(
      run_with(kHour + "exec_host=a/0-3 Resource_List.mem=3kb Resource_List.pmem=1kb").memory_bytes,
      3072);
  EXPECT_EQ(run_with(kHour + "exec_host=a/0-3 Resource_List.pmem=1kb").memory_bytes, 4096);
  EXPECT_EQ(run_with(kHour + "exec_host=a/0-3").memory_bytes, 0);
  EXPECT_EQ(run_with(kHour + "exec_host=a/0-3 Resource_List.mem=lots").memory_bytes, std::nullopt);
}

TEST(LoggedRun, ADurationThatWasCutOrATimeThatCannotBeIsRejected) {
  for (const char* cut : {"00", "00:1", "00:11", "00:11:", "00:11:4"}) {
    EXPECT_THROW(run_with(kHour + "resources_used.walltime=" + cut), BadField) << cut;
  }
  EXPECT_THROW(run_with("start=1000 end=253402200000 Exit_status=0"), BadField);
}

TEST(LoggedRun, AnUnusableWalltimeBecomesEndLessStart) {
  for (const char* walltime : {"", "-5:-10:-05", "30000:00:00", "00:00:00"}) {
    const auto run = run_with(kHour + "exec_host=a/0 resources_used.walltime=" + walltime);
    EXPECT_EQ(run.walltime_s, 3600) << walltime;
    EXPECT_EQ(run.flags, kWalltimeDerived) << walltime;
  }
}

TEST(LoggedRun, CoresComeFromVnodesThenHostsThenTheRequest) {
  const auto by_vnodes = run_with(kHour + "exec_host=a/0+b/0+a/1 " +
                                  "exec_vnode=(a:ncpus=4:ngpus=1)+(b:ncpus=2)+(a:ncpus=1:ngpus=2)");
  EXPECT_EQ(by_vnodes.hosts, "a*5+b*2");
  EXPECT_EQ(by_vnodes.core_count, 7);
  EXPECT_EQ(by_vnodes.gpu_count, 3);
  EXPECT_EQ(run_with(kHour + "exec_host=a/0-2 Resource_List.ncpus=9").core_count, 3);
  EXPECT_EQ(run_with(kHour + "Resource_List.nodes=2:ppn=8").core_s, 16 * 3600);
}

TEST(LoggedRun, UnknownCoresAreNotZero) {
  const auto run = run_with(kHour);
  EXPECT_EQ(run.core_count, std::nullopt);
  EXPECT_EQ(run.core_s, std::nullopt);
}

TEST(LoggedRun, HostsMergeHoweverManyThereAre) {
  std::string hosts = "n0/0";
  for (int i = 1; i < 80; ++i) hosts += "+n" + std::to_string(i % 40) + "/0";
  const auto run = run_on(hosts, 1000, 10, 10);
  EXPECT_EQ(run.node_count, 40);
  EXPECT_TRUE(run.hosts.ends_with("+n38*2+n39*2"));
}

TEST(LoggedRun, EnergyIsInJoulesAndZeroIsUnknown) {
  EXPECT_EQ(run_with(kHour + "resources_used.energy=0.5").logged_energy_j, 1.8e6);
  EXPECT_EQ(run_with(kHour + "resources_used.energy_used=900").logged_energy_j, 900);
  EXPECT_EQ(run_with(kHour + "resources_used.energy=0").logged_energy_j, std::nullopt);
}

TEST(LoggedRun, OnlyAValueThatItNeedsCanRejectIt) {
  EXPECT_EQ(run_with(kHour + "resources_used.mem=lots ctime=soon").walltime_s, 3600);
  EXPECT_THROW(run_with(kHour + "resources_used.cput=lots"), BadField);
  EXPECT_THROW(run_with("start=1000 exec_host=a/0"), BadField);
}

}  // namespace
}  // namespace jobmeter
