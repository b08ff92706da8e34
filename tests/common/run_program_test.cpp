#include "common/run_program.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <csignal>

namespace jobmeter {
namespace {

TEST(RunProgram, EndsAProgramThatTakesTooLong) {
  EXPECT_EQ(run_program({"sleep", "100"}, {.timeout_s = 1}).status, 128 + SIGALRM);
}

TEST(RunProgram, HandsOnStdoutApartFromStderr) {
  std::string printed;
  const ProgramResult result =
      run_program({"sh", "-c", "head -c 300000 /dev/zero; echo $WORD >&2"},
                  {.environment = {"WORD=oops"},
                   .on_output = [&](std::string_view bytes) { printed += bytes; }});
  EXPECT_EQ(printed, std::string(300'000, '\0'));
  EXPECT_EQ(result.output, "oops\n");
}

TEST(RunProgram, EndsAProgramWhoseOutputCannotBeTaken) {
  const auto refuse = [](std::string_view) { throw std::length_error("full"); };
  EXPECT_THROW(run_program({"yes"}, {.on_output = refuse}), std::length_error);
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
