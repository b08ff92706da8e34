#include <gmock/gmock.h>

#include "mom_hook/system/files.h"
#include "mom_hook/system/processes.h"
#include "support/temp_dir.h"

namespace jobmeter::node {
namespace {

TEST(AppendLines, ALineTornAtAnyByteDoesNotSpoilTheNext) {
  const TempDir dir;
  const std::string torn = "{\"v\":1}";
  for (std::size_t length = 1; length <= torn.size(); ++length) {
    const auto file = dir.write("day.jsonl", "whole\n" + torn.substr(0, length));
    append_lines(file, "next\n");
    EXPECT_EQ(read_file(file), "whole\n" + torn.substr(0, length) + "\nnext\n");
  }
}

TEST(AppendLines, ATailOfNulsDoesNotSpoilTheNextLine) {
  const TempDir dir;
  const std::string damaged = "whole\n" + std::string(100, '\0');
  const auto file = dir.write("day.jsonl", damaged);
  append_lines(file, "next\n");
  EXPECT_EQ(read_file(file), damaged + "\nnext\n");
}

TEST(Files, LinksAreNotWrittenThrough) {
  const TempDir dir;
  const auto other = dir.write("other", "kept");
  for (const char* name : {"day", "totals", "totals.new"}) {
    std::filesystem::create_symlink(other, dir.path() / name);
  }
  EXPECT_THROW(append_lines(dir.path() / "day", "line\n"), std::system_error);
  replace_file(dir.path() / "totals", "new", Sync::kNo);
  EXPECT_EQ(read_file(other), "kept");
  EXPECT_EQ(read_file(dir.path() / "totals"), "new");
}

TEST(FileLock, GivesUpWhenItsPatienceEnds) {
  const TempDir dir;
  const FileLock held(dir.path());
  EXPECT_THROW(FileLock(dir.path(), std::chrono::milliseconds(0)), std::system_error);
}

TEST(Processes, ANameCannotForgeAParent) {
  const auto process =
      parse_process("42 (x) S 1 1 1 (y) R 7 42 9 0 -1 4 1 0 0 0 0 0 0 0 20 0 1 0 555 1 2\n");
  ASSERT_TRUE(process);
  EXPECT_EQ(process->id, (ProcessId{42, 555}));
  EXPECT_EQ(process->parent, 7);
  EXPECT_EQ(process->session, 9);
  EXPECT_FALSE(parse_process("42 (x) Z 7 42 9 0 -1 4 1 0 0 0 0 0 0 0 20 0 1 0 555 1 2\n"));
  EXPECT_FALSE(parse_process("42 (x) R 7"));
}

TEST(Processes, AReusedPidIsAnotherProcess) {
  const ProcessId self = find_process(getpid()).value().id;
  EXPECT_TRUE(is_alive(self));
  EXPECT_FALSE(is_alive({self.pid, self.start_ticks - 1}));
  EXPECT_EQ(real_uid_of(self.pid), getuid());
  EXPECT_EQ(ancestor_below(getppid(), self.pid).value().id, self);
  EXPECT_FALSE(ancestor_below(self.pid, self.pid));
}

}  // namespace
}  // namespace jobmeter::node
