#include <gmock/gmock.h>

#include "mom_hook/service/copier.h"
#include "mom_hook/service/requests.h"
#include "support/temp_dir.h"

namespace jobmeter::node {
namespace {

class MockActions : public RequestActions {
 public:
  MOCK_METHOD(bool, join, (const Peer&, const std::string&), (override));
  MOCK_METHOD(bool, catch_up, (), (override));
};

TEST(Requests, OnlyWellFormedOnesAreActedOn) {
  testing::StrictMock<MockActions> actions;
  const Peer user{10, 500};
  for (const std::string& request :
       {std::string(), std::string("join"), std::string("join "), std::string("join 1 2"),
        std::string("join 1\0", 7), "join " + std::string(500, '1'), std::string("ping ")}) {
    EXPECT_EQ(answer_request(request, user, actions), kRefused) << request;
  }
  EXPECT_EQ(answer_request("ping", user, actions), kAccepted);

  EXPECT_CALL(actions, join(testing::Field(&Peer::pid, 10), "3[1].head"))
      .WillOnce(testing::Return(true));
  EXPECT_EQ(answer_request("join 3[1].head", user, actions), kAccepted);
  EXPECT_CALL(actions, catch_up()).WillOnce(testing::Return(false));
  EXPECT_EQ(answer_request("ping", {10, 0}, actions), kRefused);
}

class Copying : public testing::Test {
 protected:
  void SetUp() override {
    node.store.prepare();
    std::filesystem::create_directory(*node.config.shared_dir);
  }

  std::optional<std::string> shared(const std::string& name) const {
    return read_file(dir.path() / "shared/n1" / name);
  }

  TempDir dir;
  Node node{{.state_dir = dir.path() / "state",
             .records_dir = dir.path() / "local",
             .shared_dir = dir.path() / "shared",
             .host = "n1"},
            nullptr};
  std::string today = day_file_name(now_ms());
};

TEST_F(Copying, AddsEachWholeLineOnceAndKeepsThoseOfAnEarlierBoot) {
  dir.write("shared/n1/" + today, "earlier boot\ntor");
  dir.write("local/n1/" + today, "one\ntw");
  Copier copier(node);
  copier.copy();
  dir.write("local/n1/" + today, "one\ntwo\n");
  copier.copy();
  Copier(node).copy();
  EXPECT_EQ(shared(today), "earlier boot\ntor\none\ntwo\n");
}

TEST_F(Copying, PrunesAnOldDayOnlyOnceItIsCopied) {
  const auto old = dir.write("local/n1/20200101.jsonl", "one\n");
  const auto recent = dir.write("local/n1/" + today, "two\n");
  std::filesystem::remove(*node.config.shared_dir);
  EXPECT_THROW(Copier(node).copy(), std::system_error);
  EXPECT_TRUE(exists(old));

  std::filesystem::create_directory(*node.config.shared_dir);
  Copier(node).copy();
  EXPECT_EQ(shared("20200101.jsonl"), "one\n");
  EXPECT_TRUE(!exists(old) && exists(recent));
}

TEST_F(Copying, NeverPrunesTheOnlyCopy) {
  node.config.shared_dir = node.config.records_dir;
  const auto old = dir.write("local/n1/20200101.jsonl", "one\n");
  Copier(node).copy();
  EXPECT_EQ(read_file(old), "one\n");
}

TEST_F(Copying, RescuesTheTotalsOfANodeThatCameBackEmpty) {
  const std::string total =
      to_json_line({.job_id = "1.head", .host = "n1", .closed_by = "running"}) + '\n';
  dir.write("shared/n1/running.jsonl", total);
  Copier(node).copy();
  EXPECT_EQ(shared(today), total);
  EXPECT_EQ(shared("running.jsonl"), "");
}

}  // namespace
}  // namespace jobmeter::node
