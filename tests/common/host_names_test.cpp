#include "common/host_names.h"

#include <gtest/gtest.h>

namespace jobmeter {
namespace {

TEST(HostNames, AShortOneMatchesItsFullForm) {
  EXPECT_TRUE(same_but_for_domain("n1", "N1.example.org"));
  EXPECT_FALSE(same_but_for_domain("n1", "n10.example.org"));
  EXPECT_FALSE(same_but_for_domain("n1.east.org", "n1.west.org"));
}

TEST(HostNames, AnAddressHasNoDomain) {
  EXPECT_EQ(short_host_name("N1.example.org"), "n1");
  EXPECT_EQ(short_host_name("10.0.0.1"), "10.0.0.1");
}

}  // namespace
}  // namespace jobmeter
