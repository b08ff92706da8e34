#include "parsers/slurm/row.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

namespace jobmeter {
namespace {

SlurmRow row_under(std::string_view header, std::string_view text) {
  return parse_sacct_row(text, layout_of_header(header).value()).value();
}

TEST(SacctFormat, AShortenedNameIsTheFirstThatBeginsSo) {
  using enum Field;
  EXPECT_EQ(fields_of_format("job,JobN%-40, alloc,alloct,elap,eli,sta,stat,time,user,userc,n,no,"),
            std::vector({kJobId, kJobName, kAllocCpus, kAllocTres, kElapsed, kEligible, kStart,
                         kState, kTimelimit, kUser, kUserCpu, kAllocCpus, kNodeList}));
  EXPECT_EQ(fields_of_format("cpu,work,sub,submitl,consumedenergy"),
            std::vector({kOther, kOtherText, kSubmit, kOtherText, kOther}));
}

TEST(SacctFormat, ANameWithoutOneMeaningIsRefused) {
  for (const char* list : {"sys", "ex", "p", "s", "all", "a", "acount"})
    EXPECT_THROW(fields_of_format(list), std::invalid_argument) << list;
}

TEST(SacctRow, TwoReadingsThatFitMakeItAmbiguous) {
  EXPECT_TRUE(row_under("JobID|JobName|User|WorkDir", "1|a|root|wren|/home").is_ambiguous);
  EXPECT_TRUE(row_under("JobID,NodeList,JobName", "1,n1,n2,x").is_ambiguous);
  EXPECT_FALSE(row_under("JobID,NodeList,JobName", "1,n[1,3],x").is_ambiguous);
  EXPECT_FALSE(row_under("JobID|User|JobName|WorkDir", "1|wren|a|b|/home").is_ambiguous);
}

TEST(SacctRow, TheCountOfNodesShowsWhereTheirListEnds) {
  const SlurmRow row =
      row_under("JobID,AllocTRES,NodeList,JobName", "1,cpu=2,node=2,east1,west4,a,b");
  EXPECT_EQ(row[Field::kNodeList], "east1,west4");
  EXPECT_EQ(row[Field::kJobName], "a,b");
  EXPECT_FALSE(row.is_ambiguous);
}

TEST(SacctRow, TheSearchForAReadingHasALimit) {
  EXPECT_TRUE(row_under("JobID|JobName|Comment|Extra|WorkDir|User", "1" + std::string(100'000, '|'))
                  .is_ambiguous);
}

// The texts are made of the other columns' own values, which is the best that a forger can do.
TEST(SacctRow, WhateverUsersWriteARowIsRightOrAmbiguous) {
  using Cell = std::pair<std::string, std::string>;
  const std::vector<Cell> fixed = {
      {"JobID", "16_1"},           {"User", "wren"},        {"Start", "2024-03-04T10:00:00"},
      {"State", "CANCELLED by 7"}, {"Elapsed", "01:00:00"}, {"NNodes", "3"},
      {"NodeList", "a[1,3],b"},    {"Partition", "main"},   {"AllocTRES", "cpu=6,mem=4G,node=3"}};
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a test must repeat.
  int settled = 0;
  for (int round = 0; round < 500; ++round) {
    const std::string delimiter = round % 2 == 0 ? "|" : ",";
    std::vector<Cell> cells = fixed;
    for (const char* name : {"JobName", "WorkDir", "Constraints"}) {
      std::string text = "x";
      for (auto count = random() % 3; count > 0; --count)
        text += delimiter + fixed[random() % fixed.size()].second;
      cells.emplace_back(name, text);
    }
    std::ranges::shuffle(cells, random);
    std::string header;
    std::string line;
    for (const auto& [name, value] : cells) {
      (header += header.empty() ? "" : delimiter) += name;
      (line += line.empty() ? "" : delimiter) += value;
    }
    const SlurmRow row = row_under(header, line);
    if (row.is_ambiguous) continue;
    ++settled;
    for (const auto& [name, value] : fixed)
      ASSERT_EQ(row[field_named(name)], value) << header << "\n" << line;
  }
  EXPECT_GT(settled, 250);
}

}  // namespace
}  // namespace jobmeter
