#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "reconciler/analysis/usage_table.h"
#include "reconciler/billing/dates.h"
#include "reconciler/output/charts.h"
#include "reconciler/output/html.h"

namespace jobmeter {
namespace {

// Summer time begins in Oslo on the next day, which has 23 hours.
constexpr std::int64_t kMarch30InOslo = 1'711'753'200;

ReportedRun two_node_run(std::int64_t start, std::int64_t seconds) {
  ReportedRun run;
  run.user = "wren";
  run.hosts = "n1*3+n2*1";
  run.start_time = start;
  run.end_time = start + seconds;
  run.core_s = 4 * seconds;
  run.cput_s = seconds;
  run.cput_source = Evidence::kMeasured;
  return run;
}

void add(UsageTable& table, const ReportedRun& run) {
  UsePart part;
  const Charge charge;
  const Policy policy;
  set_to_run(part, run, charge, policy);
  table.add(part);
}

TEST(Usage, ARunIsSpreadOverLocalDaysAndCountedWhereItEnds) {
  const Calendar oslo("Europe/Oslo");
  const Payers payers;
  UsageTable days({{GroupBy::kDay}}, {kAllTime}, oslo, payers);
  add(days, two_node_run(kMarch30InOslo + std::int64_t{22} * 3600, std::int64_t{30} * 3600));
  ASSERT_EQ(days.rows().size(), 3U);
  EXPECT_DOUBLE_EQ(days.row("2024-03-30")->core_s.or_zero(), 4 * 2 * 3600);
  EXPECT_DOUBLE_EQ(days.row("2024-03-31")->core_s.or_zero(), 4 * 23 * 3600);
  EXPECT_DOUBLE_EQ(days.row("2024-04-01")->core_s.or_zero(), 4 * 5 * 3600);
  EXPECT_EQ(days.row("2024-03-31")->runs, 0);
  EXPECT_EQ(days.row("2024-04-01")->runs, 1);
  EXPECT_EQ(days.total().energy_j.value, std::nullopt);
}

TEST(Usage, NodesShareCoresAsHeldAndCpuTimeAsMeasured) {
  const Calendar utc("UTC");
  const Payers payers;
  ReportedRun run = two_node_run(0, 1000);
  run.recorded_nodes = {{"n1", "n1", 4, 100}, {"n2", "n2", 4, 900}};
  UsageTable nodes({{GroupBy::kNode}}, {kAllTime}, utc, payers);
  add(nodes, run);
  EXPECT_DOUBLE_EQ(nodes.row("n1")->core_s.or_zero(), 3000);
  EXPECT_DOUBLE_EQ(nodes.row("n1")->cpu_s.or_zero(), 100);
  EXPECT_DOUBLE_EQ(nodes.row("n2")->efficiency().value_or(0), 0.9);
  EXPECT_EQ(nodes.total().runs, 1);
}

TEST(Usage, TheRowsOfAnyGroupingAndPeriodAddUpToTheTotal) {
  const Calendar oslo("Europe/Oslo");
  const Payers payers;
  EXPECT_TRUE(rc::check([&] {
    const auto hours = [] { return 3600 * *rc::gen::inRange<std::int64_t>(0, 100); };
    const Period first_day = oslo.day_around(kMarch30InOslo + hours());
    const ReportWindow scope{{first_day.begin, oslo.day_around(first_day.begin + hours()).end},
                             *rc::gen::arbitrary<bool>()};
    const auto key = [] {
      return ReportKey{
          *rc::gen::element(GroupBy::kUser, GroupBy::kNode, GroupBy::kDay, GroupBy::kMonth)};
    };
    ReportKeys keys = {key(), key()};
    if (keys[0] == keys[1]) keys.pop_back();
    UsageTable table(keys, scope, oslo, payers);
    for (int i = 0; i < 5; ++i) add(table, two_node_run(kMarch30InOslo + hours(), hours()));
    double core_s = 0;
    for (const auto& row : table.rows()) core_s += row.second.core_s.or_zero();
    RC_ASSERT(std::abs(core_s - table.total().core_s.or_zero()) < 1e-6);
  }));
}

TEST(Pages, NumbersAreGroupedOrShortened) {
  EXPECT_EQ(with_thousands("-1234567.8900"), "-1,234,567.8900");
  EXPECT_EQ(with_thousands("123"), "123");
  EXPECT_EQ(with_thousands("2024-03-04 10:00:00"), "2024-03-04 10:00:00");
  EXPECT_EQ(compact_number(999.7), "1k");
  EXPECT_EQ(compact_number(12'345'678), "12.3M");
}

}  // namespace
}  // namespace jobmeter
