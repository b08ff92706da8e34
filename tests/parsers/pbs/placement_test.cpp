#include "parsers/pbs/placement.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

namespace jobmeter {
namespace {

std::string hosts_in(std::string_view text) {
  const auto hosts = parse_exec_host(text);
  if (!hosts) return "refused";
  std::string listed;
  for (const auto& [host, cores] : *hosts) listed += fmt::format("+{}*{}", host, cores);
  return listed.substr(1);
}

TEST(ExecHost, CountsTheCoresOfEachEntry) {
  EXPECT_EQ(hosts_in("n1/1+n1/0"), "n1*1+n1*1");
  EXPECT_EQ(hosts_in("tn1/4,6-7+tn2/0-1"), "tn1*3+tn2*2");
  EXPECT_EQ(hosts_in("pbs1/14*4+pbs2/7*2"), "pbs1*4+pbs2*2");
  EXPECT_EQ(hosts_in("uv[3]/0*0+n1.example.org"), "uv[3]*0+n1.example.org*1");
}

TEST(ExecHost, RefusesWhatIsNoList) {
  for (const char* text : {"", "n1/", "n1/7-2", "n1/x", "+n1/0", "n1/0-99999999999"}) {
    EXPECT_EQ(hosts_in(text), "refused") << text;
  }
}

TEST(ExecVnode, SumsTheVnodesOfEachChunk) {
  const std::vector<VnodeChunk> expected = {{"n1[0]", 12, 1}, {"n2", 2, std::nullopt}};
  EXPECT_EQ(parse_exec_vnode("(n1[0]:ncpus=4:mem=8kb+n1[1]:ncpus=8:ngpus=1)+(n2:ncpus=2)"),
            expected);
}

TEST(ExecVnode, TakesNoCountFromAQuotedValue) {
  const std::vector<VnodeChunk> expected = {{"n1", 2, std::nullopt}};
  EXPECT_EQ(parse_exec_vnode("(n1:tag=\"a:ncpus=9)\":ncpus=2)"), expected);
}

TEST(Request, SumsOverChunks) {
  EXPECT_EQ(parse_request("2:ppn=1:gpus=2+1:ppn=1:gpus=1"), (Request{3, 3, 5}));
  EXPECT_EQ(parse_request("tn1:ppn=2+16core:ppn=2:bigmem#shared"), (Request{2, 4, 0}));
  EXPECT_EQ(parse_request("1:ncpus=4:mem=1mw+2:ngpus=1"), (Request{3, 6, 2}));
  EXPECT_EQ(parse_request("ncpus=8"), (Request{1, 8, 0}));
  EXPECT_EQ(parse_request("\"2:ncpus=12:test=hi there\""), (Request{2, 24, 0}));
  EXPECT_EQ(parse_request("-L tasks=2:lprocs=4:gpus=1 -L tasks=1:lprocs=2"), (Request{3, 10, 2}));
  EXPECT_EQ(parse_request("999999999:ncpus=999999999"), std::nullopt);
}

TEST(Place, IsExclusiveOnlyByItsSharingWord) {
  EXPECT_TRUE(is_exclusive_place("scatter:exclhost"));
  EXPECT_TRUE(is_exclusive_place("excl:group=rack"));
  EXPECT_FALSE(is_exclusive_place("pack:shared:group=excl"));
  EXPECT_FALSE(is_exclusive_place(""));
}

}  // namespace
}  // namespace jobmeter
