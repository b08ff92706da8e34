#include <gmock/gmock.h>

#include "parsers/text.h"

namespace jobmeter {
namespace {

using testing::ElementsAre;

TEST(Split, KeepsOrDropsEmptyParts) {
  EXPECT_THAT(split(",a,;b,", ",;"), ElementsAre("", "a", "", "b", ""));
  EXPECT_THAT(split(",a,;b,", ",;", EmptyParts::kDropLast), ElementsAre("", "a", "", "b"));
  EXPECT_THAT(split(",a,;b,", ",;", EmptyParts::kDrop), ElementsAre("a", "b"));
}

TEST(Split, AnEmptyTextIsOneEmptyPart) {
  EXPECT_THAT(split("", ","), ElementsAre(""));
  EXPECT_THAT(split("", ",", EmptyParts::kDropLast), ElementsAre());
  EXPECT_THAT(split("", ",", EmptyParts::kDrop), ElementsAre());
}

TEST(Split, TheLastLineNeedsNoLineBreak) {
  EXPECT_THAT(split_lines("a\n\nb"), ElementsAre("a", "", "b"));
  EXPECT_THAT(split_lines("a\n\n"), ElementsAre("a", ""));
}

}  // namespace
}  // namespace jobmeter
