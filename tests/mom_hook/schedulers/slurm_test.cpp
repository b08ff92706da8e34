#include <gmock/gmock.h>

#include "mom_hook/schedulers/slurm/daemons.h"
#include "mom_hook/schedulers/slurm/job_cgroups.h"
#include "mom_hook/schedulers/slurm/slurm_conf.h"
#include "support/temp_dir.h"

namespace jobmeter::node {
namespace {

TEST(SlurmConf, ReadsKeysAsPeopleWriteThem) {
  const TempDir dir;
  const SlurmConf conf(dir.write("slurm.conf",
                                 "#Prolog=/old\r\n"
                                 "PROLOG = /a/first   # why\r\n"
                                 "prolog=\"second one\" Epilog=/e\\#1\n"
                                 "PrologSlurmctld=/not/this\n"
                                 "PrologFlags=X11,\\\n"
                                 "  Serial\n"
                                 "TaskProlog=/t1\nTaskProlog=/t2\n"
                                 "JobAcctGatherType=jobacct_gather/cgroup"));
  EXPECT_THAT(conf.scripts("prolog"), testing::ElementsAre("/a/first", dir.path() / "second one"));
  EXPECT_THAT(conf.scripts("taskprolog"), testing::ElementsAre("/t2"));
  EXPECT_EQ(conf.last("epilog"), "/e#1");
  EXPECT_TRUE(conf.lists("prologflags", "serial"));
  EXPECT_TRUE(conf.lists("jobacctgathertype", "cgroup"));
  EXPECT_FALSE(conf.lists("proctracktype", "cgroup"));
  EXPECT_TRUE(runs_prolog_at_start(conf, false));
}

TEST(SlurmConf, FollowsIncludesButNotForEver) {
  const TempDir dir;
  dir.write("alpha.conf", "include more/*.conf\nInclude absent.conf\n");
  dir.write("more/1.conf", "PrologFlags=Serial\nInclude 1.conf\n");
  const SlurmConf conf(dir.write("slurm.conf", "ClusterName=Alpha\nInclude %c.conf\n"));
  EXPECT_EQ(conf.last("prologflags"), "Serial");
  EXPECT_FALSE(runs_prolog_at_start(conf, false));
  EXPECT_FALSE(SlurmConf(dir.path() / "absent.conf").was_found());
}

TEST(SlurmConf, ANodeMayHaveOtherNames) {
  const TempDir dir;
  const SlurmConf conf(dir.write("slurm.conf",
                                 "NodeName=c[1-3] NodeHostname=rack[07-09] CPUs=4\n"
                                 "NodeName=d1 NodeAddr=10.0.0.9\n"));
  EXPECT_THAT(conf.with_other_names({"c2", "d1"}),
              testing::ElementsAre("10.0.0.9", "c2", "d1", "rack08"));
}

TEST(SlurmDaemons, AStepsTitleNamesItsJob) {
  for (const char* title :
       {"slurmstepd: [7.batch]", "slurmstepd: [7.extern stepmgr]", "slurmstepd: [7.0+1]   "}) {
    EXPECT_EQ(job_in_title(title), "7") << title;
  }
  for (const char* title : {"/usr/sbin/slurmstepd", "slurmstepd: [7:namespace]", "slurmstepd: ["}) {
    EXPECT_EQ(job_in_title(title), std::nullopt) << title;
  }
}

TEST(SlurmCgroups, AJobsCgroupIsKnownInEachLayout) {
  for (const std::string job :
       {"/cg/cpuacct/slurm_n1/uid_5/job_7", "/cg/system.slice/n1_slurmstepd.scope/job_7",
        "/cg/system.slice/slurmstepd.scope/s21DMASK839700"}) {
    EXPECT_EQ(job_cgroup_holding(job + "/step_extern"), job);
    EXPECT_EQ(job_cgroup_holding(job + "/step_0/user/task_0/job_8/step_0"), job);
  }
  EXPECT_EQ(job_cgroup_holding("/cg/system.slice/slurmstepd.scope/system"), std::nullopt);
  EXPECT_EQ(job_cgroup_holding("/cg/user.slice/step_1"), std::nullopt);
}

}  // namespace
}  // namespace jobmeter::node
