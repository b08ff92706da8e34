#include "reconciler/billing/charge.h"

#include <gtest/gtest.h>

namespace jobmeter {
namespace {

constexpr std::int64_t kMarch4 = 1'709'510'400;

Validity during(std::string_view from, std::string_view until = "") {
  return validity_of(Calendar("UTC"), from, until);
}

class ChargeTest : public testing::Test {
 protected:
  Rate& add_rate(std::string_view from, const char* cluster = "", const char* queue = "") {
    Rate& rate = policy.rates.emplace_back(Rate{.id = std::ssize(policy.rates) + 1,
                                                .validity = during(from),
                                                .cluster = cluster,
                                                .queue = queue});
    rate.add_price(kCoreHour, Price{1'000'000'000});
    return rate;
  }

  void decide(DecisionKind kind, const std::string& run_key, const std::string& payer = "") {
    const std::int64_t id = std::ssize(policy.decisions) + 1;
    policy.decisions[id] = {.id = id, .kind = kind, .payer = payer};
    policy.decided_runs.emplace("7", DecidedRun{id, run_key, "oak", kMarch4 + 1800});
  }

  Charge charge() const { return charge_for(run, policy); }
  std::optional<Cost> cost() const { return amount_in("USD", charge(), policy); }
  std::string payer() const { return charge().terms.payer; }

  Policy policy;
  BillableRun run{.run_key = "7.oak/1709510400/0/oak",
                  .cluster = "oak",
                  .user = "wren",
                  .group = "owls",
                  .queue = "main",
                  .hosts = "n1*2+n2*2",
                  .start_time = kMarch4,
                  .end_time = kMarch4 + 3600,
                  .core_s = 4 * 3600,
                  .gpu_s = 0,
                  .valid_logged_cput_s = 10,
                  .cput_s = 10,
                  .cput_source = Evidence::kLogged};
};

TEST_F(ChargeTest, TheRateIsTheLatestInForceAtTheStart) {
  add_rate("2024-03-05");
  EXPECT_EQ(charge().terms.status, ChargeStatus::kUnpriced);
  EXPECT_EQ(cost(), std::nullopt);
  add_rate("2024-03-04");
  add_rate("2023");
  run.end_time += 5 * kDayS;
  EXPECT_EQ(charge().terms.rate_id, 2);
  policy.rates[1].removed = true;
  EXPECT_EQ(charge().terms.rate_id, 3);
}

TEST_F(ChargeTest, ANarrowerRateBeatsALaterOneWhileItLasts) {
  add_rate("2024-03");
  add_rate("2024-02", "oak");
  add_rate("2024-02", "elm", "main");
  EXPECT_EQ(charge().terms.rate_id, 2);
  add_rate("2024-01", "", "main");
  EXPECT_EQ(charge().terms.rate_id, 4);
  add_rate("2023", "oak", "main").validity = during("2023", "2024-03-04");
  EXPECT_EQ(charge().terms.rate_id, 5);
  run.start_time += kDayS;
  EXPECT_EQ(charge().terms.rate_id, 4);
}

TEST_F(ChargeTest, ThePayerIsTheAccountThenTheProjectThenTheGroup) {
  run.project = "_pbs_project_default";
  EXPECT_EQ(payer(), "owls");
  run.project = "moon";
  EXPECT_EQ(payer(), "moon");
  run.account = "sun";
  EXPECT_EQ(payer(), "sun");
  run.account = run.project = run.group = "";
  EXPECT_EQ(payer(), "wren");
}

TEST_F(ChargeTest, RulesMapAccountsThenUsersThenGroupsByDate) {
  policy.payers = Payers({{RuleKind::kGroup, "owls", "biology", {}},
                          {RuleKind::kUser, "wren", "optics", during("2024-03-06", "2024-03-06")},
                          {RuleKind::kUser, "wren", "physics", during("2024-03-05")},
                          {RuleKind::kAccount, "chme", "chemistry", {}}});
  for (const char* expected : {"biology", "physics", "optics", "physics"}) {
    EXPECT_EQ(payer(), expected);
    run.start_time += kDayS;
  }
  run.account = "chme";
  EXPECT_EQ(payer(), "chemistry");
}

TEST_F(ChargeTest, OnlyMembersMayNameAPayerThatListsThem) {
  policy.payers = Payers({{RuleKind::kAccount, "rch", "rich", {}},
                          {RuleKind::kMember, "lark", "rich", during("2024-03-04", "2024-03-04")},
                          {RuleKind::kMember, "wren", "other", {}},
                          {RuleKind::kMemberGroup, "hawks", "rich", during("2024-03-04")}});
  for (const char* account : {"rich", "rch"}) {
    run.account = account;
    EXPECT_EQ(payer(), "owls");
    EXPECT_EQ(flag_names(charge().terms), "not_member");
  }
  run.start_time = kMarch4 - 1;
  EXPECT_EQ(payer(), "rich") << "before there were members";
  run.user = "lark";
  run.start_time = kMarch4;
  EXPECT_EQ(payer(), "rich");
  run.start_time += kDayS;
  EXPECT_EQ(payer(), "owls") << "the membership has ended";
  run.group = "hawks";
  EXPECT_EQ(payer(), "rich");
}

TEST_F(ChargeTest, AnEstimateIsBilledOnlyIfTheRateSaysSo) {
  Rate& rate = add_rate("2024");
  run.cput_s = 9000;
  run.cput_source = Evidence::kEstimated;
  EXPECT_EQ(charge().quantities.counts[kCpuHour], 10);
  EXPECT_EQ(charge().quantities.unbilled_estimate_s, 8990);
  run.valid_logged_cput_s.reset();
  EXPECT_FALSE(charge().terms.knows(kCpuHour));
  rate.bill_estimates = true;
  EXPECT_EQ(charge().quantities.counts[kCpuHour], 9000);
}

TEST_F(ChargeTest, AnUnknownOrAbsurdQuantityHasNoCost) {
  add_rate("2024").charges.clear();
  policy.rates[0].add_price(kKwh, Price{1'000'000'000});
  EXPECT_EQ(cost(), std::nullopt);
  run.energy_j = 1e300;
  EXPECT_EQ(cost(), std::nullopt);
  run.energy_j = 7'199'999.6;
  EXPECT_EQ(rounded(cost().value_or(Cost()), 9), 2'000'000'000);
}

TEST_F(ChargeTest, WholeNodesComeFromTheListThenTheRunsRecordThenOtherRecords) {
  add_rate("2024");
  run.exclusive = true;
  const auto cores = [&] { return charge().quantities.counts[kCoreHour] / 3600; };
  EXPECT_EQ(cores(), 4);
  EXPECT_TRUE(charge().terms.has(kNodeSizeUnknown));

  std::vector<NodeSize> sizes = {
      {"oak", "N1.example.org", 8, kMarch4 + kDayS, SizeSource::kRecorded},
      {"oak", "n2", 8, 0, SizeSource::kRecorded},
      {"elm", "n2", 64}};
  policy.node_sizes = NodeSizes(sizes);
  EXPECT_EQ(cores(), 16);
  EXPECT_FALSE(charge().terms.has(kNodeSizeUnknown));
  run.recorded_nodes = {{"n2", "n2", 12}};
  EXPECT_EQ(cores(), 20);
  sizes.push_back({"", "n2", 32});
  policy.node_sizes = NodeSizes(sizes);
  EXPECT_EQ(cores(), 40);
}

TEST_F(ChargeTest, UnfinishedAndSuspectRunsWaitForTheRateAndForADecision) {
  Rate& rate = add_rate("2024");
  run.finished = false;
  run.suspect = true;
  EXPECT_EQ(charge().terms.status, ChargeStatus::kUnfinished);
  rate.bill_unfinished = true;
  EXPECT_EQ(charge().terms.status, ChargeStatus::kHeld);
  decide(DecisionKind::kAccept, std::string(run.run_key), "physics");
  EXPECT_EQ(charge().terms.status, ChargeStatus::kBilled);
  EXPECT_EQ(payer(), "physics");
}

TEST_F(ChargeTest, AWaiverFollowsACorrectedStartButNotARerun) {
  add_rate("2024");
  run.suspect = true;
  decide(DecisionKind::kAccept, "7.oak/1709510403/0/oak");
  EXPECT_EQ(charge().terms.status, ChargeStatus::kHeld);
  decide(DecisionKind::kWaive, "7.oak/1709510403/0/oak");
  EXPECT_EQ(charge().terms.status, ChargeStatus::kWaived);
  run.start_time += 3600;
  run.end_time += 3600;
  EXPECT_EQ(charge().terms.status, ChargeStatus::kHeld);
}

}  // namespace
}  // namespace jobmeter
