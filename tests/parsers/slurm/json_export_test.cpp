#include "parsers/slurm/json_export.h"

#include <gtest/gtest.h>

#include <string>
#include <vector>

namespace jobmeter {
namespace {

struct JsonReading {
  JsonSummary summary;
  std::vector<std::string> ids;
};

// As one line, in pieces.
JsonReading read_json_text(std::string_view text, std::size_t piece_bytes) {
  std::size_t at = 0;
  const auto next_piece = [&]() -> std::optional<Line> {
    if (at >= text.size()) return std::nullopt;
    const Line line{text.substr(at, piece_bytes), 1, static_cast<std::int64_t>(at), false};
    at += piece_bytes;
    return line;
  };
  JsonReading reading;
  reading.summary = read_json_export(next_piece().value(), next_piece, [&](const auto& entry) {
    reading.ids.emplace_back(entry.row ? (*entry.row)[Field::kJobId] : "no row");
  });
  return reading;
}

constexpr std::string_view kTwoJsonJobs =
    R"({"jobs":[{"job_id":5,"time":{"submission":1},"steps":[{"step":{"id":"5.batch"}}]},)"
    R"({"job_id":7,"time":{"submission":1},"array":{"job_id":6,"task_id":0}}],"errors":[]})";

TEST(SacctJson, ALineMayComeInPiecesOfAnySize) {
  for (std::size_t bytes = 1; bytes <= kTwoJsonJobs.size(); ++bytes) {
    const JsonReading reading = read_json_text(kTwoJsonJobs, bytes);
    EXPECT_EQ(reading.summary.flaw, "");
    EXPECT_EQ(reading.ids, (std::vector<std::string>{"5", "5.batch", "6_0"}));
  }
}

TEST(SacctJson, CutAtAnyByteItSaysSoAndGivesOnlyWholeJobs) {
  const std::size_t first_end = kTwoJsonJobs.find("]},") + 2;
  for (std::size_t length = 1; length < kTwoJsonJobs.size(); ++length) {
    const JsonReading reading = read_json_text(kTwoJsonJobs.substr(0, length), 1000);
    EXPECT_EQ(reading.summary.flaw, "the JSON is cut short") << length;
    const std::size_t rows = length < first_end                        ? 0
                             : length < kTwoJsonJobs.rfind("}}],") + 2 ? 2
                                                                       : 3;
    EXPECT_EQ(reading.ids.size(), rows) << length;
  }
}

TEST(SacctJson, ItsLimitsAreNamed) {
  const auto flaw_of = [](const std::string& rest) {
    return read_json_text("{\"jobs\":" + rest, 1 << 16).summary.flaw;
  };
  EXPECT_EQ(flaw_of(std::string(kDeepestJsonNesting, '[') + "1"),
            "the JSON is nested more than 64 deep");
  EXPECT_EQ(flaw_of("\"" + std::string(kLongestRecordBytes + (1 << 17), 'x') + "\"}"),
            "a value is longer than 16 MiB");
}

TEST(SacctJson, AJobThatIsTooLongIsNoRowAndTheNextIsRead) {
  std::string text(kTwoJsonJobs);
  text.insert(text.find("\"job_id\""), R"("name":")" + std::string(kLongestRowBytes, 'x') + "\",");
  EXPECT_EQ(read_json_text(text, 1 << 16).ids, (std::vector<std::string>{"no row", "6_0"}));
}

}  // namespace
}  // namespace jobmeter
