#include "parsers/pbs/joiner.h"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <algorithm>

namespace jobmeter {
namespace {

using testing::ElementsAre;

const std::string kStamp = "03/04/2024 11:00:00;";
const std::string kEnd =
    kStamp +
    "E;1.oak;user=wren group=owls account=birds jobname=demo queue=main start=1709546400 "
    "exec_host=n1/0+n1/1+n2/0+n2/1 end=1709550000 Exit_status=0 resources_used.cput=03:50:00 "
    "resources_used.walltime=01:00:00";

std::vector<LogEntry> join(std::string_view file) {
  std::vector<LogEntry> entries;
  RecordJoiner joiner([&](LogEntry& entry) { entries.push_back(entry); });
  for (Line line; line.offset < std::ssize(file); ++line.number) {
    const std::string_view rest = file.substr(static_cast<std::size_t>(line.offset));
    line.text = rest.substr(0, rest.find('\n'));
    line.terminated = line.text.size() < rest.size();
    joiner.add(line);
    line.offset += std::ssize(line.text) + 1;
  }
  joiner.finish();
  return entries;
}

std::vector<std::string> texts_of(std::string_view file) {
  std::vector<std::string> texts;
  for (const LogEntry& entry : join(file))
    texts.push_back((entry.is_record ? "" : "?") + entry.text);
  return texts;
}

TEST(Joiner, DropsWhatTransportAdded) {
  EXPECT_THAT(texts_of("\xEF\xBB\xBF" + kEnd + "\r\n\r\nMar  4 11:00:00 oak pbs: " + kEnd + " \n"),
              ElementsAre(kEnd, kEnd));
}

TEST(Joiner, MendsARecordWrappedAtAnySpaces) {
  EXPECT_TRUE(rc::check([] {
    const auto line_break = *rc::gen::element<std::string>("\n", " \r\n", "\n\t", "\n> ");
    std::string file = (line_break == "\n> " ? "> " : "") + kStamp;
    for (const char c : kEnd.substr(kStamp.size())) {
      file += c == ' ' && *rc::gen::arbitrary<bool>() ? line_break : std::string(1, c);
    }
    RC_ASSERT(texts_of(file + "\n") == std::vector{kEnd});
  }));
}

TEST(Joiner, MendsARecordCutAtAFixedWidth) {
  for (std::size_t width = 72; width < 110; ++width) {
    std::string file;
    for (std::size_t at = 0; at < kEnd.size(); at += width) file += kEnd.substr(at, width) + "\n";
    EXPECT_THAT(texts_of(file), ElementsAre(kEnd)) << width;
  }
}

TEST(Joiner, KeepsALineBreakInsideAnAccount) {
  const std::string record = kStamp + "S;1;user=u account=line1\nline2 jobname=j start=1";
  EXPECT_THAT(texts_of(record + "\n"), ElementsAre(record));
}

TEST(Joiner, KeepsStrayLinesAndDamagedRecordsApart) {
  const std::string torn = kEnd.substr(0, 60);
  EXPECT_THAT(texts_of(kEnd + "\nnoise\n" + torn + "\n" + kEnd.substr(3) + "\n"),
              ElementsAre(kEnd, "?noise", torn, "?" + kEnd.substr(3)));
}

TEST(Joiner, KnowsWhenTheLastRecordMayGrow) {
  EXPECT_FALSE(join(kEnd + "\n").back().may_grow);
  EXPECT_TRUE(join(kEnd).back().may_grow);
  EXPECT_TRUE(join(kStamp + "E;1;user=u account=line1\n").back().may_grow);
}

TEST(Joiner, MapsTheRecordBackToTheFile) {
  const std::string file = "x: " + kStamp + "E;1;user=u\r\n  end=5 Exit_status=0\r\n";
  const LogEntry entry = join(file).at(0);
  const Position position = entry.position_of(entry.text.find("Exit"));
  EXPECT_EQ(position.line, 2);
  EXPECT_EQ(position.column, 9);
  EXPECT_EQ(position.offset, file.find("Exit"));
}

}  // namespace
}  // namespace jobmeter
