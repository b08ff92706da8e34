#include "reconciler/billing/payer_details.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <numeric>

#include "reconciler/imports/sheet_numbers.h"

namespace jobmeter {
namespace {

TEST(CostCentres, SharesAddUpToTheCentAndNoneIsACentOff) {
  EXPECT_TRUE(rc::check([] {
    std::vector<CostCentre> centres;
    for (std::int64_t left = Percent::kWhole; left > 0; left -= centres.back().share.thousandths) {
      centres.push_back({"", {*rc::gen::resize(100, rc::gen::inRange<std::int64_t>(1, left + 1))}});
    }
    const auto minor = *rc::gen::inRange<std::int64_t>(-1'000'000'000, 1'000'000'000);
    const std::vector<std::int64_t> shares = split_among(centres, minor);
    RC_ASSERT(std::accumulate(shares.begin(), shares.end(), std::int64_t{0}) == minor);
    for (std::size_t i = 0; i < shares.size(); ++i) {
      RC_ASSERT(std::abs(shares[i] * Percent::kWhole - minor * centres[i].share.thousandths) <
                Percent::kWhole);
    }
  }));
}

TEST(CostCentres, TheirSharesMustMakeAHundred) {
  EXPECT_EQ(detail_value(RuleKind::kCostCentre, {"a=60%", "b = 40"}), "a=60; b=40");
  EXPECT_EQ(detail_value(RuleKind::kCostCentre, {"47:11"}), "47:11=100");
  EXPECT_THROW(parse_cost_centres("a=60; b=30"), std::invalid_argument);
  EXPECT_THROW(parse_cost_centres("a; b"), std::invalid_argument);
}

TEST(SheetNumbers, AreReadAsTheyAreShownUnlessThatIsAmbiguous) {
  for (const char* text :
       {"1234567.5", "1,234,567.5", "1.234.567,5", "1 234 567,5", "1'234'567.5"}) {
    EXPECT_EQ(plain_number(text, DecimalMark::kUnstated), "1234567.5") << text;
  }
  EXPECT_THROW(plain_number("50,000", DecimalMark::kUnstated), std::invalid_argument);
  EXPECT_EQ(plain_number("50,000", DecimalMark::kPoint), "50000");
  EXPECT_EQ(plain_number("50,000", DecimalMark::kComma), "50.000");
}

}  // namespace
}  // namespace jobmeter
