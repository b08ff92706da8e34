#include "reconciler/billing/size_history.h"

#include <gtest/gtest.h>

#include <algorithm>

namespace jobmeter {
namespace {

using Sighting = std::pair<std::int64_t, std::int64_t>;  // Time and cores.

const SizeHistory::Node kSizedNode{"oak", "n1"};

std::vector<Sighting> changes_in(const std::vector<NodeSize>& sizes) {
  std::vector<Sighting> changes;
  changes.reserve(sizes.size());
  for (const NodeSize& size : sizes) changes.emplace_back(size.since, size.cores);
  return changes;
}

TEST(SizeHistory, GivesTheSameInAnyOrderOrElseSaysThatItCannot) {
  int whole_orders = 0;
  std::vector<Sighting> seen = {{1, 16}, {2, 16}, {3, 32}, {4, 32}, {5, 16}, {6, 16}};
  do {
    SizeHistory history({});
    if (!std::ranges::all_of(
            seen, [&](Sighting one) { return history.learn(kSizedNode, one.second, one.first); }))
      continue;
    ++whole_orders;
    EXPECT_EQ(changes_in(history.learned()), (std::vector<Sighting>{{1, 16}, {3, 32}, {5, 16}}));
  } while (std::next_permutation(seen.begin(), seen.end()));
  EXPECT_GT(whole_orders, 100);
}

TEST(SizeHistory, SaysWhichRunsMayHaveAnotherSize) {
  const std::vector<NodeSize> known = {{"oak", "n1", 16, 100, SizeSource::kRecorded, "", 200}};
  const auto after = [&](const std::string& host, std::int64_t cores, std::int64_t time) {
    SizeHistory history(known);
    EXPECT_TRUE(history.learn({"oak", host}, cores, time));
    return std::pair(history.changed_since(), history.has_new_node());
  };
  using Effect = std::pair<std::optional<std::int64_t>, bool>;
  EXPECT_EQ(after("n1", 16, 300), Effect(std::nullopt, false));
  EXPECT_EQ(after("n1", 32, 300), Effect(300, false));
  EXPECT_EQ(after("n2", 32, 300), Effect(300, true));
  EXPECT_EQ(after("n1", 8, 50), Effect(kAllTime.begin, false));
  EXPECT_EQ(after("n1.example.org", 8, 300), Effect(kAllTime.begin, false));
}

}  // namespace
}  // namespace jobmeter
