#include "reconciler/billing/money.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <limits>

namespace jobmeter {
namespace {

std::int64_t cents(Measure measure, std::int64_t count, std::string_view price) {
  return rounded(cost_of(measure, count, parse_price(price).value_or(Price{-1})), 2);
}

TEST(Money, HalvesAreRoundedUpWhereAFloatWouldRoundDown) {
  EXPECT_EQ(cents(kCoreHour, 3600, "1.005"), 101);
  EXPECT_EQ(cents(kCoreHour, 3600, "1.004999999"), 100);
  EXPECT_EQ(cents(kCoreHour, -3600, "1.005"), -101);
  EXPECT_EQ(cents(kKwh, 5'400'000, "0.15"), 23);
}

TEST(Money, ProductsBeyond64BitsAreExactAndAmountsBeyondThemAreRefused) {
  EXPECT_EQ(cents(kCoreHour, 3'600'000'000'000, "1234.567890123"), 123'456'789'012'300);
  EXPECT_THROW(cents(kCoreHour, std::numeric_limits<std::int64_t>::max(), "9999999"),
               std::overflow_error);
  EXPECT_THROW(checked_sum(std::numeric_limits<std::int64_t>::max(), 1), std::overflow_error);
}

TEST(Money, PricesArePlainDecimals) {
  EXPECT_EQ(parse_price(".5"), Price{500'000'000});
  EXPECT_EQ(parse_price("0.0300000000000"), Price{30'000'000});
  EXPECT_EQ(parse_price("0"), Price{0});
  for (const char* text : {"", ".", "-1", "0,03", "1e3", "$1", "1.2.3", "0.0000000001", "10000000",
                           "nan", " 1", "99999999999999999999"}) {
    EXPECT_EQ(parse_price(text), std::nullopt) << text;
  }
  EXPECT_EQ(format_price(Price{2'000'000'000}), "2.00");
  EXPECT_EQ(format_price(Price{1'005'000'000}), "1.005");
}

TEST(Money, AmountsSurviveBeingWrittenAndRead) {
  EXPECT_EQ(format_fixed(-5, 2), "-0.05");
  EXPECT_TRUE(rc::check([] {
    const auto value = *rc::gen::inRange<std::int64_t>(-1'000'000'000'000, 1'000'000'000'000);
    const int decimals = *rc::gen::element(0, 2, 3, 9);
    RC_ASSERT(parse_fixed(format_fixed(value, decimals), decimals) == value);
  }));
}

TEST(Money, CurrenciesKnowTheirDecimals) {
  const auto format = [](std::string_view code) {
    const auto currency = currency_named(code);
    return currency ? currency->format(12345) + " " + currency->code : "none";
  };
  EXPECT_EQ(format("eur"), "123.45 EUR");
  EXPECT_EQ(format("JPY"), "12345 JPY");
  EXPECT_EQ(format("KWD"), "12.345 KWD");
  EXPECT_EQ(format("SU"), "none");
  EXPECT_EQ(format("dollars"), "none");
  EXPECT_EQ(format("F C"), "none");
}

}  // namespace
}  // namespace jobmeter
