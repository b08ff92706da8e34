#include "mom_hook/setup/added_line.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

namespace jobmeter::node::setup {
namespace {

bool is_the_added_line(std::string_view setting) { return setting == "our line"; }

TEST(AddedLine, TakingItOutRestoresEveryByte) {
  EXPECT_TRUE(rc::check([] {
    const auto text =
        *rc::gen::container<std::string>(rc::gen::elementOf(std::string("a #\r\n\t")));
    const std::string with = with_added_line(text, "our line");
    RC_ASSERT(with.ends_with("\nour line\n"));
    RC_ASSERT(without_added_lines(with, is_the_added_line).value() == text);
    RC_ASSERT(without_added_lines(text, is_the_added_line).value() == text);
  }));
}

TEST(AddedLine, AFileThatWasAbsentIsAbsentAgain) {
  EXPECT_EQ(without_added_lines(with_added_line(std::nullopt, "our line"), is_the_added_line),
            std::nullopt);
}

TEST(AddedLine, WhatTheSiteWroteSinceStays) {
  EXPECT_EQ(without_added_lines(with_added_line("first", "our line") + "last\n", is_the_added_line),
            "first\nlast\n");
}

TEST(AddedLine, IsFoundHoweverItIsSpacedButNotInAComment) {
  EXPECT_EQ(without_added_lines("# our line\n our\tline  # why\r\n", is_the_added_line),
            "# our line\n");
}

}  // namespace
}  // namespace jobmeter::node::setup
