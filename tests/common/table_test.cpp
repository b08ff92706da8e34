#include "common/table.h"

#include <gtest/gtest.h>

#include <sstream>

namespace jobmeter {
namespace {

TEST(TextTable, AlignsByCharactersAndLeavesNoSpaceAtALinesEnd) {
  TextTable table(4);
  for (const char* cell :
       {"user", "id", "cores", "note", "Zoë", "1", "8", "", "a\nb", "2", "128", "x"}) {
    table.add_cell(cell);
  }
  table.hide(1);
  table.align_right(2);
  std::ostringstream out;
  table.write(out);
  EXPECT_EQ(out.str(),
            "user  cores  note\n"
            "Zoë       8\n"
            "a\\nb    128  x\n");
}

TEST(CsvCell, StaysOneCellOfText) {
  EXPECT_EQ(csv_cell(""), "");
  EXPECT_EQ(csv_cell("a-b c"), "a-b c");
  EXPECT_EQ(csv_cell("a;b"), "\"a;b\"");
  EXPECT_EQ(csv_cell("a,\"b\"\n"), "\"a,\"\"b\"\"\\n\"");
  EXPECT_EQ(csv_cell(" =1+1"), "' =1+1");
}

}  // namespace
}  // namespace jobmeter
