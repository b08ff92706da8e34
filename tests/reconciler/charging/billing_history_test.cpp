// Logs, node records, rates, payer rules and closings reach a real database in a random order.

#include <fmt/format.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <cmath>
#include <map>

#include "reconciler/charging/closing.h"
#include "reconciler/charging/prices.h"
#include "reconciler/charging/verify_billing.h"
#include "reconciler/loading/derive.h"
#include "reconciler/loading/ingest.h"
#include "reconciler/reading/sources.h"
#include "reconciler/schedulers/pbs/pbs.h"
#include "reconciler/store/invoices.h"
#include "reconciler/store/policy.h"
#include "reconciler/store/sqlite/query.h"
#include "support/few_cases.h"
#include "support/temp_dir.h"

namespace jobmeter {
namespace {

constexpr std::array kHistoryMonths = {"2024-01", "2024-02", "2024-03", "2024-04"};

std::int64_t pick(std::int64_t below) {
  return *rc::gen::resize(100, rc::gen::inRange<std::int64_t>(0, below));
}

struct InventedJob {
  std::int64_t number = 0;
  std::string user = fmt::format("u{}", pick(3));
  std::string queue = fmt::format("q{}", pick(2));
  // Around the turns of the months, where the local month and the UTC day part ways.
  std::int64_t start = 1'706'745'600 + pick(3) * 30 * kDayS + pick(4 * kDayS) - 2 * kDayS;
  std::int64_t seconds = 61 + pick(kDayS);
  std::int64_t cores = 1 + pick(8);
  std::int64_t logged_cput_s = pick(2) * seconds;
  std::int64_t measured_cput_s = seconds + pick(seconds);
  bool logged = false;
  bool measured = false;
};

struct InventedRate {
  std::int64_t core_hour_thousandths = 0;
  std::int64_t cpu_hour_thousandths = 0;
};

// Keeps its own account of what it told the database, to calculate the cost without it.
class InventedSite {
 public:
  InventedSite() {
    database_.sql().exec("PRAGMA synchronous = OFF");
    for (std::int64_t number = 0; number < 6; ++number) jobs_.push_back({number});
  }

  void take_random_step() {
    const std::int64_t step = pick(12);
    InventedJob& job = jobs_[static_cast<std::size_t>(pick(std::ssize(jobs_)))];
    if (step < 4) return add_log(job);
    if (step < 6) return add_record(job);
    if (step < 9) return set_rate();
    if (step < 10) return map_user(job.user);
    const std::string month = kHistoryMonths.at(static_cast<std::size_t>(pick(4)));
    if (month > closed_through(database_)) close_through(database_, month, {});
  }

  void check_closed_invoices_are_unchanged() {
    for (const std::string month : kHistoryMonths) {
      if (month > closed_through(database_)) break;
      const std::vector<Invoice> invoices = read_invoices(database_, month);
      RC_ASSERT(closed_.try_emplace(month, invoices).first->second == invoices);
    }
  }

  void check_invoices_add_up_to_a_fresh_calculation() {
    std::map<std::string, double> cents_off;
    std::map<std::string, double> tolerance;
    for (const InventedJob& job : jobs_) {
      cents_off[payer_of(job.user)] -= cents_for(job);
      if (job.logged) tolerance[payer_of(job.user)] += 2 * 0.5;  // It is in two lines at most.
    }
    for (const std::string& month : invoiced_months(database_)) {
      for (const Invoice& invoice : read_invoices(database_, month)) {
        cents_off[invoice.payer] += static_cast<double>(invoice.total_minor);
      }
    }
    for (const auto& entry : cents_off) {
      RC_ASSERT(std::abs(entry.second) <= tolerance[entry.first] + 1e-6);
    }
  }

  std::vector<std::string> faults() const { return verify_billing(database_); }

 private:
  void reconcile(const std::vector<std::string>& logs, const std::vector<std::string>& records) {
    IngestResult result;
    ingest(database_, cluster_, {pbs_scheduler()}, {.paths = resolve_paths(logs, records).readable},
           result);
    bring_up_to_date(database_, {pbs_scheduler()});
  }

  void add_log(InventedJob& job) {
    job.logged = true;
    reconcile(
        {folder_.write(fmt::format("log{}", job.number),
                       fmt::format("01/01/2024 00:00:00;E;{}.oak;user={} group=owls jobname=j "
                                   "queue={} start={} exec_host=n1/0-{} end={} Exit_status=0 "
                                   "resources_used.cput={} resources_used.walltime={}\n",
                                   job.number, job.user, job.queue, job.start, job.cores - 1,
                                   job.start + job.seconds, job.logged_cput_s, job.seconds))},
        {});
  }

  void add_record(InventedJob& job) {
    job.measured = true;
    reconcile({}, {folder_.write(
                      fmt::format("n1/{}.jsonl", job.number),
                      fmt::format(R"({{"v":1,"job_id":"{}.oak","host":"n1","user":"{}",)"
                                  R"("opened_ms":{}000,"closed_ms":{}000,"closed_by":"epilogue",)"
                                  R"("cpu_usec":{}000000}})"
                                  "\n",
                                  job.number, job.user, job.start + 2, job.start + job.seconds,
                                  job.measured_cput_s))});
  }

  void set_rate() {
    const InventedRate prices{pick(2000), pick(2) * pick(2000)};
    Rate rate{.validity = validity_of(database_.calendar(),
                                      kHistoryMonths.at(static_cast<std::size_t>(pick(3))), ""),
              .queue = pick(3) == 0 ? "q0" : ""};
    rate.add_price(kCoreHour, Price{prices.core_hour_thousandths * 1'000'000});
    rate.add_price(kCpuHour, Price{prices.cpu_hour_thousandths * 1'000'000});
    const auto earlier = read_rates(database_);
    const std::int64_t id = add_rate(database_, rate, {});
    for (const auto& old : earlier) {
      if (old.removed || old.value.queue != rate.queue || old.value.validity != rate.validity)
        continue;
      remove_rate(database_, old.id, {}, id);
    }
    reprice(database_, rate.validity.period.begin);
    rates_[{rate.queue, rate.validity.period.begin}] = prices;
  }

  void map_user(const std::string& user) {
    if (!payers_.try_emplace(user, fmt::format("p{}", pick(2))).second) return;
    add_payer_rule(database_, {RuleKind::kUser, user, payers_[user], {}}, {});
    reprice(database_, kAllTime.begin);
  }

  std::string payer_of(const std::string& user) const {
    return payers_.contains(user) ? payers_.at(user) : "owls";
  }

  double cents_for(const InventedJob& job) const {
    InventedRate rate;
    for (const auto& [scope, prices] : rates_) {  // The queue's own, and the latest, come last.
      if ((scope.first.empty() || scope.first == job.queue) && scope.second <= job.start) {
        rate = prices;
      }
    }
    const std::int64_t cput_s = job.measured ? job.measured_cput_s : job.logged_cput_s;
    const std::int64_t sum =
        job.cores * job.seconds * rate.core_hour_thousandths + cput_s * rate.cpu_hour_thousandths;
    return job.logged ? static_cast<double>(sum) / 36'000 : 0;
  }

  TempDir folder_;
  Database database_{folder_.path() / "jobs.db", Database::Access::kCreate, "America/Denver"};
  Cluster cluster_ = database_.add_cluster("oak", "pbs");
  std::vector<InventedJob> jobs_;
  std::map<std::pair<std::string, std::int64_t>, InventedRate> rates_;
  std::map<std::string, std::string> payers_;
  std::map<std::string, std::vector<Invoice>> closed_;
};

TEST(BillingHistory, ClosedInvoicesStayAndAllInvoicesAddUpToAFreshCalculation) {
  check_few_cases([] {
    InventedSite site;
    for (int step = 0; step < 16; ++step) {
      site.take_random_step();
      site.check_closed_invoices_are_unchanged();
      site.check_invoices_add_up_to_a_fresh_calculation();
    }
    RC_ASSERT(site.faults() == std::vector<std::string>());
  });
}

}  // namespace
}  // namespace jobmeter
