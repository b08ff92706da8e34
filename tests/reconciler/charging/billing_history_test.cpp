// Logs, node records, readings, amounts, rates, payer rules and closings reach a real database in a
// random order.

#include <fmt/format.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <cmath>
#include <ctime>
#include <map>
#include <set>

#include "reconciler/charging/closing.h"
#include "reconciler/charging/prices.h"
#include "reconciler/charging/verify_billing.h"
#include "reconciler/loading/derive.h"
#include "reconciler/loading/ingest.h"
#include "reconciler/reading/sources.h"
#include "reconciler/schedulers/pbs/pbs.h"
#include "reconciler/store/invoices.h"
#include "reconciler/store/pending_items.h"
#include "reconciler/store/policy.h"
#include "reconciler/store/sqlite/query.h"
#include "reconciler/store/usage_facts.h"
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

// Days are counted from the 26th of January 2024, so that a reading can be carried into February.
constexpr std::int64_t kFirstItemDay = 19'748;
constexpr std::int64_t kDaysInJanuary = 6;
constexpr std::int64_t kItemDays = 20;

std::string item_date(std::int64_t day) {
  return Calendar("UTC").day((kFirstItemDay + day) * kDayS);
}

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
    close_any_month();
  }

  void take_random_step_with_items() {
    const std::int64_t step = pick(16);
    if (step < 5) return add_readings(pick(kItemDays));
    if (step < 7) return add_amount();
    if (step < 8) return forget_readings(pick(kItemDays));
    if (step < 11) return set_item_rate();
    if (step < 12) return map_user(fmt::format("u{}", pick(3)));
    if (step < 14) return close_any_month();
    take_random_step();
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
    for (const auto& [payer, cents] : cents_for_items()) {
      cents_off[payer] -= cents;
      for (const auto& [item, prices] : item_prices_)  // Each has a line in two months at most.
        tolerance[payer] += 2 * 0.5 * static_cast<double>(prices.size());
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

  void close_any_month() {
    const std::string month = kHistoryMonths.at(static_cast<std::size_t>(pick(4)));
    if (month > closed_through(database_)) close_through(database_, month, {});
  }

  void import(const UsageRows& rows) {
    store_usage(database_, {"-"}, rows, {});
    price_items_until(database_, std::time(nullptr));
    reprice(database_, std::nullopt);
  }

  void add_readings(std::int64_t day) {
    UsageRows rows;
    for (const char* user : {"u0", "u1", "u2"}) {
      if (pick(3) == 0 && !rows.readings.empty()) continue;
      held_tb_[day][user] = pick(9);
      rows.readings.push_back({"work",
                               item_date(day),
                               {OwnerKind::kUser, user, "owls"},
                               held_tb_[day][user] * 1'000'000'000'000});
    }
    import(rows);
  }

  void forget_readings(std::int64_t day) {
    held_tb_.erase(day);
    delete_usage(database_, {std::nullopt, "work", item_date(day), item_date(day)});
    reprice(database_, std::nullopt);
  }

  void add_amount() {
    const std::int64_t day = pick(3) * 5;
    const std::string user = fmt::format("u{}", pick(3));
    const std::int64_t quantity = 1 + pick(2);
    amounts_.emplace(day, user, quantity);
    import({.amounts = {
      { "help",
        item_date(day),
        {OwnerKind::kUser, user, "owls"},
        cost_of_minor(quantity, 0) }
    }});
  }

  // A payer's first two terabytes are free, so it matters whose readings are added up.
  void set_item_rate() {
    const bool is_storage = pick(3) > 0;
    const std::int64_t day = pick(2) * pick(kItemDays);
    Rate rate{.validity = validity_of(database_.calendar(), item_date(day), "")};
    rate.item = is_storage ? "work" : "help";
    const std::int64_t price = item_prices_[rate.item][day] = pick(200);
    rate.add_formula(Formula(fmt::format("USD = {} * {}", price,
                                         is_storage ? "max(0, used_tb - 2) * months" : "quantity"),
                             Subject::kItem));
    put_in_force(rate);
  }

  std::map<std::string, double> cents_for_items() const {
    const auto cents_each = [&](const char* item, std::int64_t day) {
      std::int64_t cents = 0;
      if (!item_prices_.contains(item)) return 0.0;
      for (const auto& [from, price] : item_prices_.at(item))
        cents = from <= day ? 100 * price : cents;
      return static_cast<double>(cents);
    };
    std::map<std::string, double> cents;
    for (std::int64_t day = 0; day < kItemDays + 7; ++day) {
      const auto next = held_tb_.upper_bound(day);
      if (next == held_tb_.begin() || std::prev(next)->first < day - 7) continue;
      std::map<std::string, double> payers_tb;
      for (const auto& [user, tb] : std::prev(next)->second)
        payers_tb[payer_of(user)] += static_cast<double>(tb);
      for (const auto& [payer, tb] : payers_tb)
        cents[payer] +=
            cents_each("work", day) * std::max(0.0, tb - 2) / (day < kDaysInJanuary ? 31 : 29);
    }
    for (const auto& [day, user, quantity] : amounts_)
      cents[payer_of(user)] += cents_each("help", day) * static_cast<double>(quantity);
    return cents;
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
    put_in_force(rate);
    rates_[{rate.queue, rate.validity.period.begin}] = prices;
  }

  void put_in_force(const Rate& rate) {
    const auto earlier = read_rates(database_);
    const std::int64_t id = add_rate(database_, rate, {});
    for (const auto& old : earlier) {
      if (old.removed || old.value.item != rate.item || old.value.queue != rate.queue ||
          old.value.validity != rate.validity)
        continue;
      remove_rate(database_, old.id, {}, id);
    }
    reprice(database_, rate.validity.period.begin);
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
  std::map<std::int64_t, std::map<std::string, std::int64_t>> held_tb_;      // By day and user.
  std::set<std::tuple<std::int64_t, std::string, std::int64_t>> amounts_;    // Day, user, quantity.
  std::map<std::string, std::map<std::int64_t, std::int64_t>> item_prices_;  // By their first day.
  std::map<std::string, std::string> payers_;
  std::map<std::string, std::vector<Invoice>> closed_;
};

void check_history_of(void (InventedSite::*take_step)()) {
  check_few_cases([&] {
    InventedSite site;
    for (int step = 0; step < 16; ++step) {
      (site.*take_step)();
      site.check_closed_invoices_are_unchanged();
      site.check_invoices_add_up_to_a_fresh_calculation();
    }
    RC_ASSERT(site.faults() == std::vector<std::string>());
  });
}

TEST(BillingHistory, ClosedInvoicesStayAndAllInvoicesAddUpToAFreshCalculation) {
  check_history_of(&InventedSite::take_random_step);
}

TEST(BillingHistory, SoTheyDoWithReadingsAndAmounts) {
  check_history_of(&InventedSite::take_random_step_with_items);
}

}  // namespace
}  // namespace jobmeter
