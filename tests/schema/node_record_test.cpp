#include "schema/node_record.h"

#include <gtest/gtest.h>

#include "schema/written_record.h"

namespace jobmeter {
namespace {

const std::string kRequired =
    R"({"v":1,"job_id":"11.tn1","host":"tn2","user":"bob","opened_ms":1798220167200,)"
    R"("closed_ms":1798220171050,"closed_by":"epilogue","cpu_usec":4480000)";

std::string refusal_of(std::string_view line) {
  try {
    parse_node_record(line);
  } catch (const BadNodeRecord& error) {
    return error.what();
  }
  return "accepted";
}

TEST(NodeRecord, WritesNothingForWhatIsUnknown) {
  EXPECT_EQ(to_json_line(parse_node_record(kRequired + "}")), kRequired + "}");
}

TEST(NodeRecord, KeepsOptionalFields) {
  NodeRecord record = parse_node_record(kRequired + "}");
  record.user_usec = 0;
  record.gaps = {"reboot", "no_ssh_route"};
  record.hardware.node_slots = 8;
  EXPECT_EQ(parse_node_record(to_json_line(record)), record);
}

TEST(NodeRecord, IgnoresUnknownAndUnreadableOptionalFields) {
  const NodeRecord record = parse_node_record(kRequired + R"(,"new":{"a":1},"user_usec":"x"})");
  EXPECT_EQ(record.cpu_usec, 4480000);
  EXPECT_EQ(record.user_usec, std::nullopt);
}

// A value in every field.
NodeRecord full_record() {
  NodeRecord record = parse_node_record(kRequired + "}");
  std::int64_t number = 0;
  for_each_optional_field(record, [&]<typename T>(const char* name, T& field) {
    if constexpr (std::is_same_v<T, std::optional<std::int64_t>>) field = number++;
    if constexpr (std::is_same_v<T, std::optional<std::string>>) field = name;
    if constexpr (std::is_same_v<T, std::vector<std::string>>) field = {"a", name};
  });
  record.timeline = {R"({"step_s":30,"cpu_percent":[100,null,0],"power_w":[250]})"};
  record.programs = {{"/bin/b", 30}, {"/bin/a", 2}};
  record.hardware.each_gpu = {{"0", 5, 6}, {"MIG-1", std::nullopt, 7}};
  return record;
}

TEST(NodeRecord, WhatANodeWritesIsReadInOnePass) {
  NodeRecord read;
  EXPECT_TRUE(read_written_record(to_json_line(full_record()), read));
  EXPECT_EQ(read, full_record());
}

// The record, or that there is none. A blank at the end rules out reading it in one pass.
std::optional<NodeRecord> outcome_of(const std::string& line) {
  if (refusal_of(line) != "accepted") return std::nullopt;
  return parse_node_record(line);
}

TEST(NodeRecord, ReadingInOnePassGivesWhatParsingGives) {
  NodeRecord record = parse_node_record(kRequired + R"(,"gaps":["a","b"],"meter":"rapl"})");
  record.timeline = full_record().timeline;
  record.programs = full_record().programs;
  record.hardware.each_gpu = full_record().hardware.each_gpu;
  const std::string line = to_json_line(record);
  std::string steps;
  for (std::size_t i = 1; i < kMostTimelineSteps - 2; ++i) steps += "1,";
  for (std::size_t at = 0; at <= line.size(); ++at) {
    for (const std::string& text : std::vector<std::string>{"",
                                                            "0",
                                                            "-",
                                                            ",",
                                                            "\"",
                                                            "{",
                                                            "}",
                                                            "[",
                                                            "]",
                                                            ".5",
                                                            "\\",
                                                            "\\n",
                                                            "\t",
                                                            "null",
                                                            "99999999999",
                                                            "9999999999999999999",
                                                            steps,
                                                            steps + "1,",
                                                            R"(,"x":{"y":1)",
                                                            R"(,"gaps":["c"])"}) {
      for (const std::size_t removed : {0U, 1U, 2U}) {
        const std::string changed = std::string(line).replace(at, removed, text);
        EXPECT_EQ(outcome_of(changed), outcome_of(changed + " ")) << changed;
      }
    }
  }
}

TEST(NodeRecord, AnyGapCountsWhateverItsForm) {
  for (const char* gaps : {R"(["new_kind"])", R"([{"why":1}])", R"("reboot")", R"([""])"}) {
    EXPECT_EQ(parse_node_record(kRequired + R"(,"gaps":)" + gaps + "}").gaps.size(), 1U) << gaps;
  }
}

TEST(NodeRecord, ProgramsAreHeldToWhatTheFormatPromises) {
  const auto programs = [](const std::string& list) {
    return parse_node_record(kRequired + R"(,"programs":)" + list + "}").programs;
  };
  EXPECT_EQ(programs(R"([{"path":"/a","cpu_usec":1},7,{"path":"/c"},{"cpu_usec":9,"path":"/b"}])"),
            (ProgramTimes{{"/b", 9}, {"/a", 1}}));
  EXPECT_EQ(programs(R"([{"path":"","cpu_usec":1},{"path":"/a\u0000b","cpu_usec":1}])"),
            ProgramTimes());
  EXPECT_EQ(programs(R"([{"path":"/a","cpu_usec":4480000},{"path":"/b","cpu_usec":1}])"),
            ProgramTimes());
  EXPECT_EQ(programs(R"("/a")"), ProgramTimes());
}

TEST(NodeRecord, IsRefusedAtEveryShorterLength) {
  for (std::size_t length = 0; length <= kRequired.size(); ++length) {
    EXPECT_EQ(refusal_of(kRequired.substr(0, length)), "the record is cut short") << length;
  }
}

TEST(NodeRecord, RefusalsNameTheCause) {
  EXPECT_EQ(refusal_of(R"({"v":2})"), "node record format 2 needs a newer jobmeter");
  EXPECT_EQ(refusal_of(R"({"v":1})"), "the field \"job_id\" is missing");
  EXPECT_EQ(refusal_of(kRequired + R"(,"cpu_usec":-1})"),
            "the field \"cpu_usec\" is not a number from 0 to 10^18");
  EXPECT_EQ(refusal_of(kRequired + R"(,"cpu_usec":18446744073709551615})"),
            "the field \"cpu_usec\" is not a number from 0 to 10^18");
  EXPECT_EQ(refusal_of("[1]"), "not a JSON object");
  EXPECT_EQ(refusal_of(std::string(100000, '[')), "not valid JSON at byte 100001");
  EXPECT_EQ(refusal_of(kRequired + R"(,"x":)" + std::string(100000, '[') +
                       std::string(100000, ']') + "}"),
            "accepted");
  EXPECT_EQ(refusal_of(kRequired + R"(,"x":1e999})"), "a number is out of range");
}

TEST(NodeRecord, OddNumbersAndEscapesDoNoHarm) {
  const auto user_usec = [](const std::string& number) {
    return parse_node_record(kRequired + R"(,"user_usec":)" + number + "}").user_usec;
  };
  EXPECT_EQ(user_usec("1.5e3"), 1500);
  EXPECT_EQ(user_usec("1.00000000001e-2147483639"), 0);
  EXPECT_EQ(user_usec("99999999999999999999999"), std::nullopt);
  EXPECT_EQ(refusal_of(kRequired + R"(,"user":"\uDC00"})").substr(0, 14), "not valid JSON");
  EXPECT_EQ(refusal_of(kRequired + std::string("}\0x", 3)).substr(0, 14), "not valid JSON");
}

TEST(NodeRecord, WritesNamesThatAreNotUtf8) {
  NodeRecord record = parse_node_record(kRequired + "}");
  record.user = "b\xF6rje";
  EXPECT_EQ(parse_node_record(to_json_line(record)).user, "b\xEF\xBF\xBDrje");
}

}  // namespace
}  // namespace jobmeter
