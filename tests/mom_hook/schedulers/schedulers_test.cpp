#include <gmock/gmock.h>

#include "mom_hook/runs/routes.h"
#include "mom_hook/schedulers/mom/mom.h"
#include "mom_hook/schedulers/pbs/hook_script.h"
#include "mom_hook/schedulers/pbs/pbs.h"
#include "mom_hook/schedulers/torque/settings.h"
#include "mom_hook/schedulers/torque/torque.h"
#include "support/temp_dir.h"

namespace jobmeter::node {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Mom, AJobsFileIsFoundUnderEachSpelling) {
  const std::vector<std::string> names = {"35-1.head.JB", "49[1].pbs1.JB", "1234567.hea.JB",
                                          "8.head.SC"};
  for (const char* id : {"35[1].head", "49[1].pbs1", "1234567.head.example.org"}) {
    EXPECT_TRUE(find_job_file(names, id)) << id;
  }
  for (const char* id : {"35[10].head", "35.head", "123456.head", "8.head"}) {
    EXPECT_FALSE(find_job_file(names, id)) << id;
  }
}

TEST(Mom, SchedulersCgroupsAreFoundInEachLayout) {
  for (const char* layout :
       {"torque/7[2].head", "pbs_jobs.service/jobid/7[2].head",
        "pbspro.slice/pbspro-7\\x5b2\\x5d.head.slice", "pbs_jobs.service/jobs/7.2"}) {
    const auto scheduler = (layout[0] == 't' ? torque_support() : pbs_support()).scheduler({});
    const TempDir dir;
    const Hierarchy hierarchy{1, dir.path()};
    const auto cgroup = dir.path() / layout;
    std::filesystem::create_directories(cgroup);
    EXPECT_EQ(scheduler->job_cgroup(hierarchy, "7[2].head"), cgroup);
    EXPECT_EQ(scheduler->job_cgroup_above(hierarchy, cgroup / "R0.t0", "7[2].head"), cgroup);
    EXPECT_EQ(scheduler->job_cgroup_above(hierarchy, cgroup, "7[3].head"), std::nullopt);
  }
}

TEST(Mom, GpusComeFromEitherSchedulersFile) {
  const TempDir dir;
  const Config config{.scheduler_home = dir.path(), .host = "n1.example.org"};
  dir.write("aux/7.srvgpu", "n1-gpu0\nn1-gpu2\nn10-gpu1\nn1-gpu-gpu3\n");
  dir.write("aux/8.srv.env", "CUDA_VISIBLE_DEVICES=GPU-a,GPU-b\nCUDA_DEVICE_ORDER=PCI_BUS_ID");
  EXPECT_THAT(torque_support().scheduler(config)->gpus_of({.job_id = "7.srv"}),
              ElementsAre("0", "2"));
  EXPECT_THAT(pbs_support().scheduler(config)->gpus_of({.job_id = "8.srv"}),
              ElementsAre("GPU-a", "GPU-b"));
}

TEST(Routes, CountOnlyWhileTheirLinesAreInForce) {
  const TempDir dir;
  Config config{.scheduler_home = dir.path(), .pam_file = dir.path() / "sshd"};
  const Node node(config, torque_support().scheduler(config));
  EXPECT_FALSE(has_ssh_route(config) || has_task_route(node));

  dir.write("sshd", "session optional pam_exec.so /usr/sbin/jobmeter-join --pam\n");
  dir.write("mom_priv/config", "$job_starter /site\n$job_starter\t/mom/jobmeter-starter # ours\n");
  EXPECT_TRUE(has_ssh_route(config) && has_task_route(node));

  dir.write("sshd", " #session optional pam_exec.so /usr/sbin/jobmeter-join --pam\n");
  dir.write("mom_priv/config", "#$job_starter /jobmeter-join\n$job_starter /jobmeter/site\n");
  EXPECT_FALSE(has_ssh_route(config) || has_task_route(node));
}

TEST(Routes, TheSshRouteIsAbsentIfAnEarlierLineCanSkipIt) {
  const TempDir dir;
  const Config config{.pam_file = dir.path() / "sshd"};
  const auto has_route_after = [&](const std::string& lines) {
    dir.write("sshd", lines + "\nsession optional pam_exec.so /usr/sbin/jobmeter-join --pam\n");
    return has_ssh_route(config);
  };
  dir.write("ends", "auth required pam_a.so\n-session\tSufficient pam_b.so\n");
  dir.write("jumps", "session [default=1] pam_permit.so\nsession requisite pam_deny.so\n");
  for (const char* lines : {"session sufficient pam_a.so", "@include ends", "session include ends",
                            "session [success=done default=ignore] pam_a.so",
                            "session [success=1 default=ignore] pam_a.so"}) {
    EXPECT_FALSE(has_route_after(lines)) << lines;
  }
  for (const char* lines :
       {"auth sufficient pam_a.so", "session substack ends", "@include sshd",
        "@include jumps\nsession required pam_unix.so", "#session sufficient a"}) {
    EXPECT_TRUE(has_route_after(lines)) << lines;
  }
}

TEST(Torque, RunsAStarterForTasksOnlyInLaterReleases) {
  for (const char* version : {"2.5.13", "3.0.6", "4.1.5.1", "4.2.1"}) {
    EXPECT_FALSE(setup::runs_starter_for_tasks(setup::parse_mom_version(version))) << version;
  }
  for (const char* version : {"4.1.6", "4.2.2-snap.1", "4.2.10", "6.1.3.h5", "master"}) {
    EXPECT_TRUE(setup::runs_starter_for_tasks(setup::parse_mom_version(version))) << version;
  }
}

TEST(Torque, ASisterFindsTheJobsHostsInItsJobFile) {
  const TempDir dir;
  dir.write("mom_priv/jobs/7.srv.JB",
            "<job><exec_host flags=\"3\">n1/0-1+n2/4,6</exec_host></job>");
  const auto torque = torque_support().scheduler({.scheduler_home = dir.path()});
  EXPECT_THAT(torque->hosts_of({.job_id = "7.srv"}), ElementsAre("n1", "n2"));
  EXPECT_THAT(torque->hosts_of({.job_id = "8.srv"}), ElementsAre());
}

TEST(PbsScript, CallsTheProgramThatItIsGiven) {
  EXPECT_THAT(pbs_hook_script("/opt/a \"b\"/node", "/n.conf"),
              HasSubstr("\nCOMMAND = [\"/opt/a \\\"b\\\"/node\",\"--config\",\"/n.conf\"]\n"));
}

}  // namespace
}  // namespace jobmeter::node
