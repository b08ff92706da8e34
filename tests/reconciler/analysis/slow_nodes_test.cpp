#include "reconciler/analysis/slow_nodes.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "reconciler/analysis/array_tasks.h"

namespace jobmeter {
namespace {

using testing::HasSubstr;
using testing::Not;

// One busy hour at each frequency, in a row.
NodeSpeeds node_running(const std::vector<std::int64_t>& mhz,
                        std::optional<std::int64_t> base = 2400) {
  NodeSpeeds node{.host = "subject", .model = "a model", .runs = std::ssize(mhz)};
  for (std::int64_t hour = 0; hour < std::ssize(mhz); ++hour) {
    node.samples.push_back({.run_id = hour,
                            .opened_s = hour * 3600,
                            .closed_s = (hour + 1) * 3600,
                            .cpu_usec = 3'600'000'000,
                            .mhz = mhz[hour],
                            .busy_usec = 3'600'000'000,
                            .min_mhz = base ? std::optional<std::int64_t>(800) : std::nullopt,
                            .base_mhz = base});
  }
  return node;
}

NodeRank rank_among_peers(const NodeSpeeds& subject, int peers = 4) {
  std::vector<NodeSpeeds> nodes(peers, node_running({3200}));
  for (NodeSpeeds& peer : nodes) peer.host = "peer";
  nodes.push_back(subject);
  const std::vector<NodeRank> ranks = rank_nodes(nodes);
  return *std::find_if(ranks.begin(), ranks.end(),
                       [](const auto& rank) { return rank.host == "subject"; });
}

TEST(SlowNodes, OneRunBelowTheMinimumIsEnoughAndEarlierOnesDoNotHideIt) {
  const NodeRank rank = rank_among_peers(node_running({3000, 3000, 3000, 500}));
  EXPECT_EQ(rank.status, NodeStatus::kSlow);
  EXPECT_EQ(rank.mhz, 500);
  EXPECT_EQ(rank.past_mhz, 3000);
  EXPECT_EQ(rank.peer_mhz, 3200);
  EXPECT_EQ(rank.slow_since, 3 * 3600);
  EXPECT_EQ(rank.slowed.size(), 1);
  EXPECT_THAT(rank.reason, HasSubstr("minimum of 800"));
}

TEST(SlowNodes, AMendedNodeKeepsTheRunsThatItSlowed) {
  const NodeRank rank = rank_among_peers(node_running({1000, 1000, 3100}));
  EXPECT_EQ(rank.status, NodeStatus::kRecovered);
  EXPECT_EQ(rank.slowed.size(), 2);
}

TEST(SlowNodes, BeingBehindTakesThreeRunsInARow) {
  EXPECT_EQ(rank_among_peers(node_running({1900, 1900, 3200, 1900})).status, NodeStatus::kOk);
  const NodeRank rank = rank_among_peers(node_running({1900, 1900, 1900}));
  EXPECT_EQ(rank.status, NodeStatus::kSlow);
  EXPECT_EQ(rank.slowed.size(), 3);
}

TEST(SlowNodes, MissingTurboIsNotSlow) {
  EXPECT_EQ(rank_among_peers(node_running({2200, 2200, 2200}, 2200)).status, NodeStatus::kOk);
}

TEST(SlowNodes, ANodeWithoutPeersIsJudgedByItsPast) {
  const NodeRank rank = rank_among_peers(node_running({3000, 3000, 3000, 1500}, std::nullopt), 0);
  EXPECT_EQ(rank.status, NodeStatus::kSlow);
  EXPECT_EQ(rank.reason, "behind its own earlier 3000 MHz");
}

TEST(SlowNodes, BurstyWorkCountsOnlyBelowTheMinimum) {
  for (const auto& [mhz, status] :
       {std::pair(800, NodeStatus::kUnknown), {500, NodeStatus::kSlow}}) {
    NodeSpeeds node = node_running({mhz});
    node.samples[0].cpu_usec /= 10;
    EXPECT_EQ(rank_among_peers(node).status, status);
  }
}

std::vector<ArrayTask> quick_tasks_and(std::vector<ArrayTask> tasks) {
  for (int i = 0; i < 6; ++i) tasks.push_back({"quick", i % 2 == 0 ? "n1" : "n2", 3600 + i});
  return tasks;
}

TEST(ArrayTasks, SlowTasksOnTheSameNodesPointToTheHardware) {
  const auto times = compare_tasks(quick_tasks_and(
      {{"7[1]", "n9", 15'000}, {"7[2]", "n9", 18'000, false}, {"7[3]", "n9", 2, false}}));
  ASSERT_EQ(times->slow.size(), 2);
  EXPECT_EQ(times->slow[0].job_id, "7[2]");
  EXPECT_THAT(explain(*times), HasSubstr("2 of them ran on n9, where no task was quick"));
}

TEST(ArrayTasks, OneSlowTaskDoesNotAccuseItsNode) {
  EXPECT_THAT(explain(*compare_tasks(quick_tasks_and({{"7[1]", "n1", 15'000}}))),
              HasSubstr("more to do"));
  EXPECT_THAT(explain(*compare_tasks(quick_tasks_and({{"7[1]", "n9", 15'000}}))),
              Not(HasSubstr("hardware")));
}

TEST(ArrayTasks, SecondsAndTooFewTasksProveNothing) {
  EXPECT_TRUE(compare_tasks({{"a", "n1", 2}, {"b", "n1", 2}, {"c", "n2", 30}})->slow.empty());
  EXPECT_FALSE(compare_tasks({{"a", "n1", 100}, {"b", "n2", 9000}}));
}

}  // namespace
}  // namespace jobmeter
