#include <gmock/gmock.h>

#include "reconciler/imports/sheet_dates.h"
#include "reconciler/imports/sheet_hosts.h"
#include "reconciler/imports/sheet_numbers.h"

namespace jobmeter {
namespace {

TEST(SheetNumbers, AnExponentIsWrittenOutExactly) {
  for (const auto& [text, plain] : {std::pair("2.0E+04", "20000"),
                                    {"2,50E+05", "250000"},
                                    {"1e6", "1000000"},
                                    {"1.5E+06", "1500000"},
                                    {"1.2345E+04", "12345"},
                                    {"1.2345E+02", "123.45"},
                                    {"2.5E-02", "0.025"},
                                    {"E+04", "E+04"},
                                    {"10 20", "10 20"}}) {
    EXPECT_EQ(plain_number(text, DecimalMark::kUnstated), plain);
  }
}

TEST(SheetNumbers, OneThatLooksRoundedIsRefused) {
  for (const char* text : {"1.23E+04", "1.23457E+11", "1,234E+04"})
    EXPECT_THROW(plain_number(text, DecimalMark::kUnstated), std::invalid_argument) << text;
}

std::string sheet_end(std::string_view text, MidnightDay midnight = MidnightDay::kUnstated) {
  return last_day_in_cell(text, DateOrder::kUnstated, midnight);
}

TEST(SheetDates, AnEndMayBeADayOrItsLastMinute) {
  for (const char* text : {"2024-02-29", "45351", "45351.99999", "20240229", "29.02.2024 23:59",
                           "2024-02-29T23:59:59.999Z", "2/29/24 11:59 PM", "2024-02-29 24:00",
                           "Thursday, February 29, 2024"}) {
    EXPECT_EQ(sheet_end(text), "2024-02-29") << text;
  }
}

TEST(SheetDates, AnEndAtMidnightMustBeExplained) {
  for (const char* text : {"2024-03-01 00:00:00", "2024-03-01T00:00Z", "1 Mar 2024 12:00 AM"}) {
    EXPECT_THROW(sheet_end(text), std::invalid_argument) << text;
    EXPECT_EQ(sheet_end(text, MidnightDay::kIncluded), "2024-03-01") << text;
    EXPECT_EQ(sheet_end(text, MidnightDay::kExcluded), "2024-02-29") << text;
    EXPECT_EQ(first_day_in_cell(text, DateOrder::kUnstated), "2024-03-01") << text;
  }
  EXPECT_EQ(sheet_end("2024-03-01", MidnightDay::kExcluded), "2024-03-01");
}

TEST(SheetDates, APartOfADayOrAYearThatMayStandFirstIsRefused) {
  for (const char* text : {"2024-03-01 12:00", "45351.5", "2024-02-29T23:00:00Z", "24-03-15"}) {
    EXPECT_THROW(sheet_end(text), std::invalid_argument) << text;
    EXPECT_THROW(first_day_in_cell(text, DateOrder::kUnstated), std::invalid_argument) << text;
  }
}

TEST(SheetDates, WhatIsNoDayComesBackAsItIs) {
  for (const char* text :
       {"", "2024", "2024-03", "202403", "12345", "30.02.2024", "2024-03-01 25:00"})
    EXPECT_EQ(sheet_end(text), text);
}

TEST(SheetHosts, NamesWithDashesAreNoRanges) {
  EXPECT_THAT(
      hosts_in_cell("compute-0-1, r1-n2.a-b.org,c401-102 ,10.0.0.1,uv[3]"),
      testing::ElementsAre("compute-0-1", "r1-n2.a-b.org", "c401-102", "10.0.0.1", "uv[3]"));
  EXPECT_THROW(hosts_in_cell("gpu-1-gpu-4.example.org"), std::invalid_argument);
}

}  // namespace
}  // namespace jobmeter
