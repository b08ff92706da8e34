#include "parsers/pbs/fields.h"

#include <gtest/gtest.h>

namespace jobmeter {
namespace {

std::string suspicion_of(const JobFields& fields) {
  return fields.suspicion ? fields.suspicion->cause : "none";
}

TEST(Fields, ComeInAnyOrderAmongUnknownOnes) {
  const JobFields fields =
      parse_job_fields("end=9  odd new.key=1 jobname=a=b;c account=x user=wren ");
  EXPECT_EQ(fields[Key::kEnd], "9  odd");
  EXPECT_EQ(fields[Key::kJobName], "a=b;c");
  EXPECT_EQ(fields[Key::kAccount], "x");
  EXPECT_EQ(fields[Key::kUser], "wren");
  EXPECT_EQ(suspicion_of(fields), "none");
}

TEST(Fields, AreStillFoundBetweenAnAccountAndAJobNameThatAreOutOfOrder) {
  const JobFields fields = parse_job_fields("account=x start=5 user=wren jobname=a");
  EXPECT_EQ(fields[Key::kAccount], "x");
  EXPECT_EQ(fields[Key::kStart], "5");
  EXPECT_EQ(suspicion_of(fields), "none");
}

TEST(Fields, InATorqueAccountAreText) {
  const JobFields fields = parse_job_fields(
      "user=alice account=p user=bob jobname=x project=y jobname=real start=1 owner=alice@h");
  EXPECT_EQ(fields[Key::kUser], "alice");
  EXPECT_EQ(fields[Key::kAccount], "p user=bob jobname=x project=y");
  EXPECT_EQ(fields[Key::kJobName], "real");
  EXPECT_EQ(fields[Key::kProject], "");
  EXPECT_EQ(suspicion_of(fields), "the account holds the key user");
}

TEST(Fields, APbsAccountEndsAtTheProject) {
  const JobFields fields =
      parse_job_fields(R"(user=u account="a "b" c;d=e" project="p q" jobname=j)");
  EXPECT_EQ(fields[Key::kAccount], R"(a "b" c;d=e)");
  EXPECT_EQ(fields[Key::kProject], "p q");
  EXPECT_EQ(suspicion_of(fields), "none");
}

TEST(Fields, TheLastOfARepeatedKeyStands) {
  const JobFields fields = parse_job_fields("resources_used.cput=1 x=y resources_used.cput=2");
  EXPECT_EQ(fields[Key::kCput], "2");
  EXPECT_EQ(suspicion_of(fields), "resources_used.cput is given twice");
}

TEST(Fields, InAQuotedValueAreText) {
  const JobFields fields = parse_job_fields(R"(user=wren Resource_List.tag="a user=bob" end=3)");
  EXPECT_EQ(fields[Key::kUser], "wren");
  EXPECT_EQ(fields[Key::kEnd], "3");
  EXPECT_EQ(suspicion_of(fields), "the value of Resource_List.tag holds the key user");
}

TEST(Fields, AQuoteThatAUserLeftOpenSwallowsNothing) {
  const JobFields fields = parse_job_fields(
      R"(jobname="a start=1 Resource_List.x="b Exit_status=0 resources_used.cput=5 resources_used.y=c")");
  EXPECT_EQ(fields[Key::kStart], "1");
  EXPECT_EQ(fields[Key::kCput], "5");
}

TEST(Fields, JsonUsageAndTaskRequestsKeepTheirSpaces) {
  const JobFields fields = parse_job_fields(
      R"(Resource_Request_2.0=-L tasks=2:lprocs=4 resources_used.n={"a": {"b": 0}} run_count=1)");
  EXPECT_EQ(fields[Key::kTaskRequest], "-L tasks=2:lprocs=4");
  EXPECT_EQ(fields[Key::kRunCount], "1");
}

TEST(Record, IsSplitOnItsFirstThreeSemicolons) {
  const Record record = parse_record("01/02/1970 00:00:01;E;35[1].tn1;jobname=a;b").value();
  EXPECT_EQ(record.stamp, 86'401);
  EXPECT_EQ(record.type, "E");
  EXPECT_EQ(record.id, "35[1].tn1");
  EXPECT_EQ(record.text, "jobname=a;b");
}

TEST(Record, FlawsGiveTheirPlaceAndCause) {
  const Flaw flaw = explain_non_record("03/04/2024 11:00:00;0100;PBS_Server;Job");
  EXPECT_EQ(flaw.offset, 20U);
  EXPECT_EQ(flaw.cause, "expected a record type and ';'");
  EXPECT_FALSE(flaw.cut_short);
  EXPECT_EQ(parse_record("02/30/2024 11:00:00;E;1;"), std::nullopt);
}

TEST(Record, EveryStartOfAFrameIsKnownAsCutShort) {
  for (const std::string_view frame : {"12/31/2024 23:59:59;E;17.oak", "03/04/2024 11:00:00;Q;1"}) {
    for (std::size_t length = 1; length <= frame.size(); ++length) {
      EXPECT_TRUE(explain_non_record(frame.substr(0, length)).cut_short) << length;
    }
  }
}

}  // namespace
}  // namespace jobmeter
