#include "parsers/values.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "parsers/text.h"

namespace jobmeter {
namespace {

TEST(Duration, ReadsEveryFormThatServersWrite) {
  EXPECT_EQ(parse_duration("01:02:03"), 3723);
  EXPECT_EQ(parse_duration("1000:00:00"), 3'600'000);
  EXPECT_EQ(parse_duration("3500"), 3500);
  EXPECT_EQ(parse_duration("59:30"), 3570);
  EXPECT_EQ(parse_duration("2:01:00:00"), 49 * 3600);
  EXPECT_EQ(parse_duration("00:00:08.250"), 8);
}

TEST(Duration, MayBeNegativeInAnyPart) {
  EXPECT_EQ(parse_duration("-5:-10:-05"), -(5 * 3600 + 605));
  EXPECT_EQ(parse_duration("00:00:-7"), -7);
  EXPECT_EQ(parse_duration("-00:10:00"), -600);
}

TEST(Duration, StopsAtTheCeilingInsteadOfOverflowing) {
  EXPECT_EQ(parse_duration("18446744073709551615"), kDurationCeilingS);
  EXPECT_EQ(parse_duration("-99999999999999999999:00:00"), -kDurationCeilingS);
}

TEST(Duration, RefusesAnythingElse) {
  for (const char* text : {"", "abc", "1:", ":1", "1:2:3:4:5", "1h", "01:00:00 ", "\xFF", "-"}) {
    EXPECT_EQ(parse_duration(text), std::nullopt) << text;
  }
}

TEST(Duration, ReadsBackWhatItWrites) {
  EXPECT_TRUE(rc::check([] {
    const auto seconds = *rc::gen::inRange<std::int64_t>(-1'000'000'000'000, 1'000'000'000'000);
    RC_ASSERT(parse_duration(format_duration(seconds)).value() == seconds);
  }));
}

TEST(Size, CountsInPowersOf1024AndWordsOfEightBytes) {
  EXPECT_EQ(parse_size("30"), 30);
  EXPECT_EQ(parse_size("0b"), 0);
  EXPECT_EQ(parse_size("1mw"), parse_size("8192kb"));
  EXPECT_EQ(parse_size("30GB"), 30LL << 30);
  EXPECT_EQ(parse_size("5000000000kb"), 5'120'000'000'000);
  EXPECT_EQ(parse_size("1pb"), 1LL << 50);
  EXPECT_EQ(parse_size("99999999pb"), std::nullopt);
  EXPECT_EQ(parse_size("-1kb"), std::nullopt);
}

TEST(Text, ReplacesOnlyWhatIsNotUtf8) {
  EXPECT_EQ(valid_utf8("bl\xC3\xA5"), "bl\xC3\xA5");
  EXPECT_EQ(valid_utf8("\xE5s"), "\xEF\xBF\xBDs");
}

TEST(Text, SpellsOutWhatATerminalWouldObey) {
  EXPECT_EQ(printable("a\x1B[2J\n\xC2\x9B"), "a\\x1b[2J\\n\\x9b");
}

}  // namespace
}  // namespace jobmeter
