#include "parsers/hosts.h"

#include <gmock/gmock.h>

namespace jobmeter {
namespace {

using testing::ElementsAre;

TEST(HostRanges, KeepTheirPadding) {
  EXPECT_THAT(expand_hosts("dec[0099-0101]"), ElementsAre("dec0099", "dec0100", "dec0101"));
  EXPECT_THAT(expand_hosts("n[9-10].a, gpu3"), ElementsAre("n9.a", "n10.a", "gpu3"));
  EXPECT_THAT(expand_hosts("r[1-2]n[1,3]"), ElementsAre("r1n1", "r1n3", "r2n1", "r2n3"));
  EXPECT_THAT(expand_hosts("uv[3]"), ElementsAre("uv[3]"));
}

TEST(HostRanges, RefuseWhatIsNoListOrTooLong) {
  for (const char* text :
       {"", "n[2-1]", "n[1-", "n]", "n[a-b]", "n[1-100001]", "n[1-999][1-999]"}) {
    EXPECT_THROW(expand_hosts(text), std::invalid_argument) << text;
  }
  EXPECT_EQ(expand_hosts("n[1-100000]").size(), kMostNodes);
}

}  // namespace
}  // namespace jobmeter
