#include "reconciler/output/listing.h"

#include <gtest/gtest.h>

#include <sstream>

namespace jobmeter {
namespace {

std::string listed(Format format) {
  std::ostringstream out;
  Listing listing(out, format, {"name", {"cput_s", "cput"}, {"hidden", ""}});
  listing.add({"=cmd|\"x\",\x1B[2J", Cell::duration(-61), 1});
  listing.add({"bl\xC3\xA5", Cell(), 2});
  listing.finish();
  return out.str();
}

TEST(Listing, ATableAlignsAndSpellsOutEscapes) {
  EXPECT_EQ(listed(Format::kTable),
            "name                   cput\n"
            "=cmd|\"x\",\\x1b[2J  -00:01:01\n"
            "bl\xC3\xA5                       -\n");
}

TEST(Listing, CsvKeepsFormulasTextAndNumbersNumbers) {
  EXPECT_EQ(listed(Format::kCsv),
            "name,cput_s,hidden\n\"'=cmd|\"\"x\"\",\\x1b[2J\",-61,1\nbl\xC3\xA5,,2\n");
}

TEST(Listing, JsonHasNullForUnknown) {
  EXPECT_EQ(listed(Format::kJson),
            "[\n"
            R"({"name": "=cmd|\"x\",\u001b[2J", "cput_s": -61, "hidden": 1},)"
            "\n"
            R"({"name": "bl\u00e5", "cput_s": null, "hidden": 2})"
            "\n]\n");
}

}  // namespace
}  // namespace jobmeter
