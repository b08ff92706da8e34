#include <gmock/gmock.h>

#include "reconciler/analysis/run_notes.h"
#include "reconciler/schedulers/pbs/pbs.h"

namespace jobmeter {
namespace {

std::string advice_on_gap(const std::string& gap) {
  const std::vector<NodeRecord> records = {{}, {.gaps = {gap}}};
  return explain_doubtful_work(records, pbs_scheduler().words).value_or("none");
}

TEST(DoubtfulWork, EachGapThatTheOwnerCanAvoidHasItsOwnAdvice) {
  EXPECT_THAT(advice_on_gap("ssh_to_other_host"), testing::HasSubstr("did not hold"));
  EXPECT_THAT(advice_on_gap("work_outside_job"), testing::HasSubstr("outside the job"));
  EXPECT_THAT(advice_on_gap("ambiguous_ssh"), testing::HasSubstr("several jobs"));
  EXPECT_EQ(advice_on_gap("service_down"), "none");
}

}  // namespace
}  // namespace jobmeter
