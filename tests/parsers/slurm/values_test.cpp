#include "parsers/slurm/values.h"

#include <gtest/gtest.h>

#include <string>

namespace jobmeter {
namespace {

TEST(SlurmValues, DurationsTakeEveryFormThatSacctPrints) {
  EXPECT_EQ(parse_slurm_duration_ms("00:04.012"), 4'012);
  EXPECT_EQ(parse_slurm_duration_ms("00:59:00"), 3'540'000);
  EXPECT_EQ(parse_slurm_duration_ms("2-03:04:05"), 183'845'000);
  for (const char* text : {"", "5", "1:2", "UNLIMITED", "Partition_Limit", "-00:01", "00:01x",
                           "1234567890-00:00:00"}) {
    EXPECT_EQ(parse_slurm_duration_ms(text), std::nullopt) << text;
  }
}

TEST(SlurmValues, SizesArePowersOf1024AndMayBeForEachCpuOrNode) {
  EXPECT_EQ(parse_slurm_size("3176K")->bytes, 3176 << 10);
  EXPECT_EQ(parse_slurm_size("1.50M")->bytes, 3 << 19);
  EXPECT_EQ(parse_slurm_size("4000Mn")->per, 'n');
  EXPECT_EQ(parse_slurm_size("0c")->per, 'c');
  for (const char* text : {"", "M", "-1", "4X", "inf", "99999P"})
    EXPECT_FALSE(parse_slurm_size(text)) << text;
}

TEST(SlurmValues, JobIdsAreToldFromTheirSteps) {
  EXPECT_EQ(parse_slurm_job_id("16_1.batch")->job, "16_1");
  EXPECT_EQ(parse_slurm_job_id("22+1.0")->step, "0");
  EXPECT_TRUE(parse_slurm_job_id("19_[3-9%1]")->is_task_list);
  for (const char* text : {"", "x", "5.", "5_", "5 "})
    EXPECT_FALSE(parse_slurm_job_id(text)) << text;
}

TEST(SlurmValues, TimesAreEpochSecondsOrAWallClock) {
  EXPECT_FALSE(parse_slurm_time("1798301994")->is_wall_clock);
  EXPECT_EQ(parse_slurm_time("1970-01-02T00:00:01")->seconds, 86'401);
  EXPECT_FALSE(parse_slurm_time("2026-02-30T00:00:00"));
}

TEST(SlurmValues, AnOffsetMakesATimeOneMoment) {
  for (const char* text :
       {"1970-01-02T00:00:00Z", "1970-01-02 00:00:00 UTC", "1970-01-02T01:00:00+0100",
        "1970-01-02T01:00:00+01", "1970-01-01T20:30:00-03:30", "1970-01-02 05:45:00 +0545"}) {
    EXPECT_EQ(parse_slurm_time(text).value().seconds, 86'400) << text;
    EXPECT_FALSE(parse_slurm_time(text).value().is_wall_clock) << text;
  }
  for (const char* end : {"+1", "+2400", "+01:60", " CST", "Zx"})
    EXPECT_FALSE(parse_slurm_time(std::string("1970-01-02T00:00:00") + end)) << end;
}

TEST(SlurmValues, TresListsHaveALimit) {
  EXPECT_EQ(parse_tres("cpu=2,gres/gpu:a100=1")->at(1).name, "gres/gpu:a100");
  EXPECT_FALSE(parse_tres("cpu=2,mem"));
  std::string list = "a=1";
  for (std::size_t i = 1; i < kMostTres; ++i) list += ",a=1";
  EXPECT_EQ(parse_tres(list)->size(), kMostTres);
  EXPECT_FALSE(parse_tres(list + ",a=1"));
}

}  // namespace
}  // namespace jobmeter
