#include "reconciler/web/http/fair_queue.h"

#include <gtest/gtest.h>

namespace jobmeter {
namespace {

TEST(FairQueue, OneUserGetsHalfOfTheThreads) {
  FairQueue<int> queue(4);
  for (int work = 1; work <= 24; ++work) queue.add("greedy", work);
  EXPECT_EQ(queue.start_next(), 1);
  EXPECT_EQ(queue.start_next(), 2);
  EXPECT_EQ(queue.start_next(), std::nullopt);
  queue.add("wren", 99);
  EXPECT_EQ(queue.start_next(), 99);
  EXPECT_EQ(queue.waiting_of("greedy"), 22);
}

TEST(FairQueue, UsersTakeTurns) {
  FairQueue<std::string> queue(2);
  for (const char* user : {"a", "a", "a", "b", "b", "c"}) queue.add(user, user);
  std::string order;
  while (const auto user = queue.start_next()) {
    order += *user;
    queue.finish(*user);
  }
  EXPECT_EQ(order, "abcaba");
}

TEST(FairQueue, NoMoreStartThanThereAreThreads) {
  FairQueue<int> queue(2);
  for (const char* user : {"a", "b", "c"}) queue.add(user, 0);
  EXPECT_TRUE(queue.start_next() && queue.start_next());
  EXPECT_FALSE(queue.start_next());
  queue.finish("b");
  EXPECT_TRUE(queue.start_next());
}

}  // namespace
}  // namespace jobmeter
