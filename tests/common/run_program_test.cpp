#include "common/run_program.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <csignal>

namespace jobmeter {
namespace {

TEST(RunProgram, EndsAProgramThatTakesTooLong) {
  EXPECT_EQ(run_program({"sleep", "100"}, {.timeout_s = 1}).status, 128 + SIGALRM);
}

TEST(RunProgram, AnyWordReachesTheProgramUnchanged) {
  EXPECT_TRUE(rc::check([] {
    const auto word =
        *rc::gen::container<std::string>(rc::gen::elementOf(std::string("a '\"\\$`;*\n%-!\xff")));
    RC_ASSERT(run_program({"printf", "[%s]", word}).output == "[" + word + "]");
    RC_ASSERT(run_checked({"sh"}, {.input = "printf %s " + sh_quoted(word)}) == word);
  }));
}

}  // namespace
}  // namespace jobmeter
