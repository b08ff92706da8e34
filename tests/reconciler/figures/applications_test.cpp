#include "reconciler/figures/applications.h"

#include <gtest/gtest.h>

namespace jobmeter {
namespace {

TEST(Applications, APatternIsForTheNameOrForThePath) {
  const auto fits = [](const char* pattern) {
    return ApplicationRule{pattern, "x"}.fits("/opt/Gromacs/2027/bin/gmx_mpi");
  };
  for (const char* pattern : {"gmx_mpi", "GMX*", "gmx_[lm]p?", "*gromacs*", "/opt/gromacs/*",
                              "/opt/gromacs/", "gromacs/", "bin/gmx*"})
    EXPECT_TRUE(fits(pattern)) << pattern;
  for (const char* pattern : {"gmx", "gromacs*", "/gromacs/*", "romacs/", "/opt/gromacs", "["})
    EXPECT_FALSE(fits(pattern)) << pattern;
}

TEST(Applications, TheSitesFirstRuleBeatsOursAndTheFilesNameComesLast) {
  const ApplicationRules rules = {{"/home/*", "own code"}, {"*/gmx", "MD"}};
  EXPECT_EQ(name_program(rules, "/home/wren/gmx").application, "own code");
  EXPECT_EQ(name_program(rules, "/opt/gmx").application, "MD");
  EXPECT_EQ(name_program(rules, "/opt/gmx_mpi").application, "GROMACS");
  EXPECT_EQ(name_program(rules, "/opt/a.out").application, "a.out");
  EXPECT_EQ(name_program(rules, "a.out").application, "a.out");
  EXPECT_EQ(name_program(rules, "/opt/a.out").rule, nullptr);
}

}  // namespace
}  // namespace jobmeter
