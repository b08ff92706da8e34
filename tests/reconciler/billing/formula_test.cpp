#include "reconciler/billing/formula/formula.h"

#include <fmt/format.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "parsers/formula.h"

namespace jobmeter {
namespace {

class FormulaTest : public testing::Test {
 protected:
  // The amount, or why there is none.
  std::string result(const std::string& formula) const {
    const auto [amount, fault] = Formula("SU = " + formula).evaluate({run});
    return amount ? format_amount(*amount) : fault;
  }

  RequestedResources resources = {{"priority", "high"},
                                  {"mem", "2kb"},
                                  {"walltime", "01:00:30"},
                                  {"gres/gpu", "2"},
                                  {"fast", "True"}};
  BillableRun run{.queue = "R7",
                  .walltime_s = 1200,
                  .node_count = 2,
                  .core_count = 4,
                  .memory_bytes = std::int64_t{6} << 30,
                  .requested = [this] { return &resources; }};
};

TEST_F(FormulaTest, OperatorsBindAsInSchool) {
  EXPECT_EQ(result("1 + 2 * 3 - 8 / 4 / 2"), "6");
  EXPECT_EQ(result("10 - 3 - -(1 + 1)"), "9");
  EXPECT_EQ(result("if(1 < 2 or 1 > 2 and 3 == 4, 1, 0)"), "1");
  EXPECT_EQ(result("if(not cores + 1 >= 5 and nodes != 3, 1, 0)"), "0");
}

TEST_F(FormulaTest, ArithmeticIsExact) {
  EXPECT_EQ(result("ceil(hours * 3)"), "1");
  EXPECT_EQ(result("if(0.1 + 0.2 == 0.3, 1, 0)"), "1");
  EXPECT_EQ(result("floor(-0.5) + ceil(2.000000000001)"), "2");
  EXPECT_EQ(result("1e30 / 3e29 * 3e30 / 1e30"), "10");
  EXPECT_EQ(result("hours"), "0.333333333");
}

TEST_F(FormulaTest, FunctionsChoose) {
  EXPECT_EQ(result("max(1, memory_gb, cores) + min(3, nodes, 9)"), "8");
  EXPECT_EQ(result("case(cores, 2, 20, 4, 40, 4, 41, 0)"), "40");
  EXPECT_EQ(result("case(queue, 'main', 1, 7)"), "7");
  EXPECT_EQ(result("if(matches(queue, 'R[0-9]*') and not matches(queue, 'R'), 1, 0)"), "1");
}

TEST_F(FormulaTest, AResourceIsTextOrANumberAsItIsUsed) {
  EXPECT_EQ(result("resource.mem + resource.walltime + resource.fast + resource.\"gres/gpu\""),
            "5681");
  EXPECT_EQ(result("case(resource.priority, 'high', 2, 1)"), "2");
  EXPECT_EQ(result("resource.none + if(resource.none == '', 1, 2)"), "1");
  EXPECT_EQ(result("resource.priority"), "resource.priority is not a number");
  run.requested = nullptr;
  EXPECT_EQ(result("resource.none"), "resource.none is unknown");
}

TEST_F(FormulaTest, WhatCannotBeWorkedOutHasAReasonAndNoAmount) {
  EXPECT_EQ(result("0 * gpus"), "gpus is unknown");
  EXPECT_EQ(result("1 / (cores - 4)"), "division by zero");
  EXPECT_EQ(result("1 - cores"), "the result is negative");
  EXPECT_EQ(result("1e12"), "overflow");
  EXPECT_EQ(result("1e30 * 1e30 / 1e30"), "overflow");
  EXPECT_EQ(result("default(2 * kwh, 5) + default(cores, kwh)"), "9");
  EXPECT_EQ(result("default(1 / 0, 5)"), "division by zero");
  EXPECT_EQ(result("kwh + default(gpus, 1)"), "kwh is unknown");
  EXPECT_EQ(result("if(cores > 1 or gpus > 0, 1, kwh)"), "1");
}

TEST_F(FormulaTest, AfterANodeReleaseCountsAreMeans) {
  run.core_s = 3 * 1200;
  run.node_s = 1800;
  run.memory_kib_s = std::int64_t{1200} << 22;
  EXPECT_EQ(Formula("SU = cores * nodes * memory_gb").filled_in({run}), "3 * 1.5 * 4");
}

TEST_F(FormulaTest, ItIsShownWithTheRunsValues) {
  EXPECT_EQ(Formula("SU=case(queue,\n'x', kwh, hours)*resource.mem").filled_in({run}),
            "case(\"R7\", 'x', unknown, 0.333333)*2048");
}

// The text up to the caret, and the start of the cause.
std::string mistake_in(const std::string& charge) {
  try {
    return std::string(Formula(charge).text());
  } catch (const FormulaError& error) {
    const std::vector<std::string> lines = error.shown_in(charge);
    return lines[1].substr(0, lines[2].size() - 1) + "^" +
           lines[0].substr(0, lines[0].find_first_of(".,"));
  }
}

TEST(FormulaMistakes, AreRefusedWithTheirPlace) {
  EXPECT_EQ(mistake_in("cores * hours"), "^a charge begins with its unit");
  EXPECT_EQ(mistake_in("SU = 2 * corse"), "SU = 2 * ^there is no 'corse'");
  EXPECT_EQ(mistake_in("SU = 2 * queue"), "SU = 2 * ^this is text");
  EXPECT_EQ(mistake_in("SU = cores > 1"), "SU = cores ^this is a test");
  EXPECT_EQ(mistake_in("SU = if(queue == 1, 1, 2)"), "SU = if(queue == ^this is a number");
  EXPECT_EQ(mistake_in("SU = sqrt(2)"), "SU = ^there is no function 'sqrt'");
  EXPECT_EQ(mistake_in("SU = case(queue, 'a', 1)"), "SU = ^write case(x");
  EXPECT_EQ(mistake_in("SU = 0,5 * cores"), "SU = 0^decimals are written with a point");
  EXPECT_EQ(mistake_in("SU = 2 cores"), "SU = 2 ^an operator is missing");
  EXPECT_EQ(mistake_in("SU = (2"), "SU = (2^an operator or a closing bracket is missing");
  EXPECT_EQ(mistake_in("SU = 2 *"), "SU = 2 *^a number");
  EXPECT_EQ(mistake_in("SU = 'a"), "SU = ^this quote is never closed");
}

TEST(FormulaMistakes, LimitsAreKept) {
  EXPECT_TRUE(
      mistake_in("SU = " + std::string(900, '(')).ends_with("^brackets may be 40 deep at most"));
  EXPECT_EQ(mistake_in("SU = " + std::string(2000, '1')), "^a charge may have 2000 bytes at most");
}

TEST(Fractions, SumsProductsAndOrderAgreeHoweverLargeTheTerms) {
  EXPECT_TRUE(rc::check([] {
    const auto some = [](int least) {
      return *rc::gen::resize(100, rc::gen::inRange(least, 1000));
    };
    const Fraction one{some(-1000), some(1)};
    const Fraction other{some(-1000), some(1)};
    const auto bloated = [](Fraction value) {
      return Fraction{value.numerator * (__int128{1} << 100), value.denominator << 100};
    };
    const auto same = [](std::optional<Fraction> found, __int128 numerator, __int128 denominator) {
      return found && compare(*found, {numerator, denominator}) == 0;
    };
    const __int128 left = one.numerator * other.denominator;
    const __int128 right = other.numerator * one.denominator;
    const __int128 below = one.denominator * other.denominator;
    const bool agree =
        same(sum_of(bloated(one), bloated(other)), left + right, below) &&
        same(product_of(bloated(one), bloated(other)), one.numerator * other.numerator, below) &&
        compare(bloated(one), bloated(other)) == int{left > right} - int{left < right};
    RC_ASSERT(agree);
  }));
}

}  // namespace
}  // namespace jobmeter
