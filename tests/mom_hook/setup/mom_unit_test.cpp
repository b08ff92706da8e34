#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "mom_hook/setup/finding.h"

namespace jobmeter::node::setup {
namespace {

using testing::HasSubstr;

TEST(MomUnit, NoLimitIsSpelledDifferentlyByOldAndNewSystemd) {
  for (const char* none : {"infinity", "18446744073709551615"}) {
    const Findings findings = judge_mom_unit(
        "pbs.service", std::string("Delegate=yes\nTasksMax=") + none + "\nMemoryLimit=" + none);
    ASSERT_EQ(findings.size(), 1U);
    EXPECT_EQ(findings[0].severity, Severity::kOk);
  }
}

TEST(MomUnit, EachFindingNamesTheSettingThatMendsIt) {
  const Findings findings = judge_mom_unit(
      "pbs.service", "ProtectControlGroups=yes\nDelegate=no\nTasksMax=512\nMemoryMax=1024\n");
  ASSERT_EQ(findings.size(), 4U);
  EXPECT_EQ(findings[0].severity, Severity::kProblem);
  EXPECT_THAT(findings[0].remedy, HasSubstr("ProtectControlGroups=no"));
  EXPECT_THAT(findings[1].remedy, HasSubstr("Delegate=yes"));
  EXPECT_THAT(findings[2].remedy, HasSubstr("TasksMax=infinity"));
  EXPECT_THAT(findings[3].remedy, HasSubstr("MemoryMax=infinity"));
}

}  // namespace
}  // namespace jobmeter::node::setup
