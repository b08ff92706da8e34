#include "mom_hook/service/ssh_clients.h"

#include <gtest/gtest.h>

namespace jobmeter::node {
namespace {

TEST(SshDestination, IsTheFirstWordThatIsNoOption) {
  EXPECT_EQ(ssh_destination({"ssh", "n2", "burn", "-N"}), "n2");
  EXPECT_EQ(ssh_destination({"ssh", "-xp", "22", "-oX=No", "-l", "bob", "al@n2", "-q", "a"}), "n2");
}

TEST(SshDestination, IsAbsentWhereNothingIsRun) {
  EXPECT_FALSE(ssh_destination({"ssh", "-fN", "-R", "80:localhost:80", "login"}));
  EXPECT_FALSE(ssh_destination({"ssh", "login", "-N"}));
  EXPECT_FALSE(ssh_destination({"ssh", "-Oexit", "n2"}));
  EXPECT_FALSE(ssh_destination({"ssh: /tmp/master [mux]", ""}));
}

}  // namespace
}  // namespace jobmeter::node
