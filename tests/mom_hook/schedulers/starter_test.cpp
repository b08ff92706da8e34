#include "mom_hook/schedulers/torque/starter.h"

#include <gtest/gtest.h>

#include <vector>

#include "mom_hook/join/join.h"

namespace jobmeter::node {
namespace {

std::vector<char*> c_strings(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size());
  for (std::string& word : words) pointers.push_back(word.data());
  return pointers;
}

std::string name_for(StandardInput input, std::vector<std::string> command,
                     std::string_view settings = "") {
  return process_name(command[0], classify_launch(input, c_strings(command)),
                      parse_starter_settings(settings));
}

TEST(Starter, OnlyAJobsShellIsALoginShell) {
  using enum StandardInput;
  EXPECT_EQ(name_for(kPipeOrFile, {"/bin/bash"}), "-bash");
  EXPECT_EQ(name_for(kTerminal, {"/bin/bash", "-c", "top"}), "-bash");
  EXPECT_EQ(name_for(kOther, {"/bin/bash", "/var/spool/torque/mom_priv/jobs/1.head.SC"}), "-bash");
  EXPECT_EQ(name_for(kOther, {"/bin/bash"}), "/bin/bash");
  EXPECT_EQ(name_for(kOther, {"/bin/bash", "my.SC"}), "/bin/bash");
  EXPECT_EQ(name_for(kPipeOrFile, {"/bin/bash"}, "junk\r\nlogin_batch = false\r\n"), "bash");
  EXPECT_EQ(name_for(kTerminal, {"/bin/bash"}, "login_batch=false"), "-bash");
}

TEST(Starter, TakesAnUnclearPrivilegedSettingForTrue) {
  EXPECT_FALSE(runs_starter_privileged("$job_starter /x\n#$job_starter_run_privileged true\n"));
  EXPECT_FALSE(runs_starter_privileged("$job_starter_run_privileged False\n"));
  EXPECT_TRUE(runs_starter_privileged("$JOB_STARTER_RUN_PRIVILEGED\tyes\n"));
  EXPECT_TRUE(runs_starter_privileged("$job_starter_run_privileged\n"));
}

TEST(Pam, ItsOwnItemBeatsTheUsersVariable) {
  std::vector<std::string> entries = {"PAM_USER=bob", "PAM_USER=alice", "PAM_USER_X=eve"};
  std::vector<char*> environment = c_strings(entries);
  environment.push_back(nullptr);
  EXPECT_EQ(pam_item(environment.data(), "PAM_USER"), "alice");
  EXPECT_EQ(pam_item(environment.data(), "PAM_TYPE"), std::nullopt);
}

}  // namespace
}  // namespace jobmeter::node
