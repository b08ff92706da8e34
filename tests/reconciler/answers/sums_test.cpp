// Whatever has happened to a database, a report from its sums by day is the report from its runs.

#include <fmt/format.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <cmath>
#include <fstream>

#include "reconciler/analysis/report_sums.h"
#include "reconciler/answers/chosen_runs.h"
#include "reconciler/charging/closing.h"
#include "reconciler/charging/prices.h"
#include "reconciler/charging/verify_billing.h"
#include "reconciler/loading/derive.h"
#include "reconciler/loading/ingest.h"
#include "reconciler/reading/sources.h"
#include "reconciler/schedulers/pbs/pbs.h"
#include "reconciler/store/applications.h"
#include "reconciler/store/carbon_factors.h"
#include "reconciler/store/policy.h"
#include "support/few_cases.h"
#include "support/temp_dir.h"

namespace jobmeter {
namespace {

// Summer time begins in Oslo on 31 March 2024, which lies among these days.
constexpr std::int64_t kMarch26InOslo = 1'711'407'600;
constexpr std::int64_t kDaysOfUse = 10;

std::int64_t any_below(std::int64_t below) {
  return *rc::gen::resize(100, rc::gen::inRange<std::int64_t>(0, below));
}

template <typename T>
T any_of(std::initializer_list<T> choices) {
  return *(choices.begin() + any_below(std::ssize(choices)));
}

class SummedSite {
 public:
  SummedSite() { database_.sql().exec("PRAGMA synchronous = OFF"); }

  void take_random_step() {
    const std::int64_t step = any_below(10);
    if (step < 4) return add_jobs();
    if (step == 4) return change_applications();
    if (step == 5 && closed_through(database_).empty() && count_ > 0) {
      close_through(database_, "2024-03", {});
      return;
    }
    if (step == 6) {
      add_carbon_factor(database_, {.begin_time = any_time(),
                                    .grams_per_kwh = 100.0 + static_cast<double>(count_)});
      return refresh_prices(database_);
    }
    step == 7 ? add_rule() : add_rate_and_price();
    reprice(database_, kAllTime.begin);
  }

  void add_jobs() {
    const auto log = folder_.path() / fmt::format("log{}", count_);
    const auto records = folder_.path() / fmt::format("records{}", count_);
    std::filesystem::create_directory(records);
    {
      std::ofstream lines(log);
      std::ofstream spool(records / "all.jsonl");
      for (int i = 0; i < 12; ++i) write_job(lines, spool);
    }
    IngestResult result;
    ingest(database_, cluster_, {pbs_scheduler()},
           {.paths = resolve_paths({log}, {records}).readable}, result);
    bring_up_to_date(database_, {pbs_scheduler()});
  }

  Period any_days() const {
    const Period first = database_.calendar().day_around(any_time());
    return {first.begin, database_.calendar().day_around(first.begin + any_below(8 * kDayS)).end};
  }

  const Database& database() const { return database_; }

 private:
  // Some times fall on midnight.
  static std::int64_t any_time() {
    return kMarch26InOslo + any_below(kDaysOfUse) * kDayS + any_below(3) * any_below(kDayS / 2);
  }

  void write_job(std::ostream& log, std::ostream& spool) {
    const std::string user = fmt::format("u{}", any_below(3));
    const std::int64_t start = any_time();
    const auto seconds = any_of<std::int64_t>({0, 700, 700, 9000, kDayS, any_below(5 * kDayS)});
    const std::int64_t cores = any_of({1, 8, 12});
    const bool is_on_two = any_below(3) == 0;
    log << fmt::format(
        "04/20/2024 10:00:00;E;{}.oak;user={} group=g{} queue=q{} jobname=a qtime={} start={} "
        "exec_host=n1/0-{}{} Resource_List.mem=64gb Resource_List.naccesspolicy={} end={} "
        "Exit_status={} resources_used.mem=1gb resources_used.walltime={}{}\n",
        ++count_, user, any_below(2), any_below(2), start - any_below(5000), start, cores - 1,
        is_on_two ? "+n2/0-3" : "", any_of({"shared", "singlejob"}), start + seconds,
        any_of({0, 0, 1, 271}), seconds,
        any_below(8) == 0 ? "" : fmt::format(" resources_used.cput={}", any_below(3) * seconds));
    if (any_below(2) == 0) return;
    spool << fmt::format(
                 R"({{"v":1,"job_id":"{}.oak","host":"n1","user":"{}","opened_ms":{}000,)"
                 R"("closed_ms":{}000,"closed_by":"epilogue","cpu_usec":{},"node_slots":16,)"
                 R"("meter":"ipmi","meter_scope":"node","node_energy_uj":{},)"
                 R"("programs":[{{"path":"/bin/p{}","cpu_usec":1}}]}})",
                 count_, user, start, start + seconds, 1 + seconds * 1'000'000,
                 any_below(1'000'000'000'000), any_below(3))
          << '\n';
  }

  std::string any_date() const { return database_.calendar().day(any_time()); }

  void add_rule() {
    const Validity validity = validity_of(database_.calendar(), any_date(), "");
    add_payer_rule(database_,
                   any_of<PayerRule>({{RuleKind::kUser, "u1", "g0", validity},
                                      {RuleKind::kParent, "top", "g1", validity},
                                      {RuleKind::kClass, "industry", "g0", validity},
                                      {RuleKind::kLabel, "field=maths", "top", validity}}),
                   {});
  }

  void add_rate_and_price() {
    Rate rate{.validity =
                  validity_of(database_.calendar(), any_below(2) == 0 ? "2024" : any_date(), "")};
    rate.add_price(kCoreHour, Price{any_below(90'000'000)});
    rate.add_formula(Formula("SU = max(cores, memory_gb / 16) * hours"));
    add_rate(database_, rate, {});
    add_unit_price(database_,
                   {.from_month = any_of({"2024-03", "2024-04"}),
                    .unit = "SU",
                    .payer_class = any_of({"", "industry"}),
                    .price = Price{any_below(90'000'000)}},
                   {});
  }

  void change_applications() {
    replace_application_rules(database_, {{fmt::format("/bin/p{}", any_below(3)), "solver"}});
    name_programs_again(database_);
  }

  TempDir folder_;
  Database database_{folder_.path() / "jobs.db", Database::Access::kCreate, "Europe/Oslo"};
  Cluster cluster_ = database_.add_cluster("oak", "pbs");
  std::int64_t count_ = 0;
};

void assert_near(double one, double other) {
  RC_ASSERT(std::abs(one - other) <= 1e-9 * std::max(1.0, std::abs(one)));
}

void assert_near(std::int64_t one, std::int64_t other) { RC_ASSERT(one == other); }

void assert_near(const Sum& one, const Sum& other) {
  RC_ASSERT(one.value.has_value() == other.value.has_value());
  assert_near(one.or_zero(), other.or_zero());
}

void assert_near(std::optional<Cost> one, std::optional<Cost> other) {
  RC_ASSERT(one.has_value() == other.has_value());
  assert_near(one.value_or(Cost()).units(), other.value_or(Cost()).units());
}

void assert_same_rows(const UsageTable& one, const UsageTable& other) {
  RC_ASSERT(one.rows().size() == other.rows().size());
  for (const auto& [name, usage] : one.rows()) {
    const Usage& same = other.rows().at(name);
    for_each_figure([](Divided, const auto& a, const auto& b) { assert_near(a, b); }, usage, same);
    assert_near(usage.cost, same.cost);
    assert_near(usage.waste.idle_cost, same.waste.idle_cost);
    RC_ASSERT(usage.explain_co2e() == same.explain_co2e());
  }
}

std::vector<std::string> in_short(const ReportSums& sums) {
  std::vector<std::string> lines;
  for (const WastefulRun& run : sums.waste.worst()) lines.push_back(run.run_key);
  for (const WaitRow& row : sums.waits.rows(WaitsBy::kBoth)) {
    lines.push_back(fmt::format("{} {} {} {} {}", row.queue, row.cores, row.runs,
                                row.median_s.value_or(-1), row.p90_s.value_or(-1)));
  }
  return lines;
}

ReportSums report_of(const Database& database, const RunChoice& choice, const ReportKeys& keys,
                     bool of_each_run) {
  ChosenRuns runs(database, choice);
  ReportSums sums(keys, choice.window, database.calendar(), policy_of(database).payers,
                  std::nullopt);
  runs.for_each(choice.window, {of_each_run}, [&](const UsePart& part) {
    RC_ASSERT((part.run != nullptr) == of_each_run);
    sums.add(part);
  });
  runs.add_worst_runs(sums.waste);
  return sums;
}

void check_random_report(const SummedSite& site, const Database& database) {
  const auto any_key = [] {
    return any_of({"user", "group", "queue", "cluster", "diagnosis", "outcome", "application",
                   "day", "month", "year", "payer", "parent", "top_payer", "class", "label:field"});
  };
  const ReportKeys keys = parse_report_keys(fmt::format("{},{}", any_key(), any_key()));
  RunChoice choice{{any_below(4) == 0 ? kAllTime : site.any_days(), any_below(3) == 0},
                   any_below(2) == 0 ? Currency() : Currency{"SU"}};
  if (any_below(2) == 0) {
    choice.filters.insert(any_of<std::pair<const char*, const char*>>({{"user", "u1"},
                                                                       {"payer", "g0"},
                                                                       {"under", "top"},
                                                                       {"application", "solver"},
                                                                       {"outcome", kWentWrong}}));
  }
  const ReportSums from_sums = report_of(database, choice, keys, false);
  const ReportSums from_runs = report_of(database, choice, keys, true);
  assert_same_rows(from_sums.chosen, from_runs.chosen);
  assert_same_rows(from_sums.days, from_runs.days);
  RC_ASSERT(in_short(from_sums) == in_short(from_runs));
  for (std::size_t tenth = 0; tenth < kEfficiencySteps; ++tenth) {
    for (std::size_t source = 0; source < kCpuSources; ++source)
      assert_near(from_sums.efficiencies.at(tenth).at(source),
                  from_runs.efficiencies.at(tenth).at(source));
  }
}

TEST(SumsByDay, GiveTheSameReportAsTheRuns) {
  check_few_cases([] {
    SummedSite site;
    site.add_jobs();
    for (std::int64_t steps = any_below(10); steps > 0; --steps) site.take_random_step();
    RC_ASSERT(verify_billing(site.database()) == std::vector<std::string>());
    const Database snapshot(site.database().path(), Database::Access::kRead);
    for (int i = 0; i < 20; ++i) check_random_report(site, snapshot);
  });
}

}  // namespace
}  // namespace jobmeter
