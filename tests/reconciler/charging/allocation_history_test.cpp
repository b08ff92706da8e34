// Logs, formulas, grants, prices and closings reach two real databases in different orders.

#include <fmt/format.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <cmath>
#include <functional>
#include <iostream>
#include <map>

#include "reconciler/billing/usage_lines.h"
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

struct GrantedSite {
  TempDir folder;
  Database database{folder.path() / "jobs.db", Database::Access::kCreate, "America/Denver"};
  Cluster cluster = database.add_cluster("oak", "pbs");

  std::vector<std::string> rows(const std::string& sql) const {
    std::vector<std::string> found;
    Query query(database, sql);
    for (std::string row; query.next(row);) found.push_back(row);
    return found;
  }
};

using SiteStep = std::function<void(GrantedSite&)>;

std::int64_t any_below(std::int64_t end) {
  return *rc::gen::resize(100, rc::gen::inRange<std::int64_t>(0, end));
}
std::string any_payer() { return fmt::format("p{}", any_below(2)); }
std::string any_month() { return fmt::format("2024-0{}", 1 + any_below(3)); }
std::string any_day() { return fmt::format("{}-{:02}", any_month(), 1 + any_below(28)); }

// What was invented, with the units that it must come to.
struct InventedHistory {
  std::vector<SiteStep> steps;
  std::map<std::string, double> units;          // By payer.
  std::map<std::string, std::int64_t> factors;  // By queue.

  void add_rate_for(const std::string& queue) {
    factors[queue] = 1 + any_below(9);
    steps.emplace_back([queue, factor = factors[queue]](GrantedSite& site) {
      Rate rate{.validity = validity_of(site.database.calendar(), "2023", ""), .queue = queue};
      rate.add_formula(Formula(fmt::format("SU = {} / 7 * cores * hours", factor)));
      add_rate(site.database, rate, {});
      reprice(site.database, kAllTime.begin);
    });
  }

  void add_job(int number) {
    const std::string payer = any_payer();
    const std::string queue = fmt::format("q{}", any_below(2));
    const std::int64_t start = 1'704'153'600 + any_below(85 * kDayS);
    const std::int64_t seconds = 61 + any_below(kDayS);
    const std::int64_t cores = 1 + any_below(8);
    units[payer] += static_cast<double>(factors[queue] * cores * seconds) / 7 / 3600;
    const std::string line = fmt::format(
        "01/01/2024 00:00:00;E;{}.oak;user=u group={} jobname=j queue={} start={} "
        "exec_host=n1/0-{} end={} Exit_status=0 "
        "resources_used.cput=1 resources_used.walltime={}\n",
        number, payer, queue, start, cores - 1, start + seconds, seconds);
    steps.emplace_back([=](GrantedSite& site) {
      const std::string log = site.folder.write(fmt::format("log{}", number), line);
      IngestResult result;
      ingest(site.database, site.cluster, {pbs_scheduler()},
             {.paths = resolve_paths({log}, {}).readable}, result);
      bring_up_to_date(site.database, {pbs_scheduler()});
    });
  }

  void add_any_grant() {
    const std::string one = any_day();
    const std::string other = any_day();
    const bool prepaid = any_below(4) == 0;
    const Grant grant{.payer = any_payer(),
                      .unit = prepaid ? "USD" : "SU",
                      .amount = cost_of_minor(any_below(prepaid ? 10 : 80), 0),
                      .validity = validity_of(Calendar("America/Denver"), std::min(one, other),
                                              any_below(4) == 0 ? "" : std::max(one, other)),
                      .monthly = any_below(3) == 0};
    steps.emplace_back([grant](GrantedSite& site) {
      add_grant(site.database, grant, {});
      reprice(site.database, std::nullopt);
    });
  }

  void add_price_above(std::int64_t above) {
    const UnitPrice price{.from_month = any_month(),
                          .unit = "SU",
                          .above = cost_of_minor(above, 0),
                          .price = {any_below(1000) * 1'000'000}};
    steps.emplace_back([price](GrantedSite& site) {
      add_unit_price(site.database, price, {});
      reprice(site.database, std::nullopt);
    });
  }

  void play_shuffled(GrantedSite& site) const {
    site.database.sql().exec("PRAGMA synchronous = OFF");
    store_currency(site.database, Currency());
    for (std::vector<SiteStep> left = steps; !left.empty();) {
      const auto next = left.begin() + any_below(std::ssize(left));
      (*next)(site);
      left.erase(next);
    }
  }
};

void check_units_are_covered_or_beyond(const GrantedSite& site,
                                       std::map<std::string, double> charged) {
  for (const std::string& month : invoiced_months(site.database)) {
    for (const Invoice& invoice : read_invoices(site.database, month)) {
      std::map<LineKind, double> units;
      for (const InvoiceLine& line : invoice.lines) {
        if (line.unit == "SU") units[line.kind] += line.quantity.value_or(Cost()).units();
      }
      RC_ASSERT(std::abs(units[LineKind::kUsed] - units[LineKind::kCovered] -
                         units[LineKind::kUsage]) < 1e-8);
      RC_ASSERT(total_of(invoice.lines) == invoice.total_minor);
      charged[invoice.payer] -= units[LineKind::kUsed];
    }
  }
  for (const auto& entry : charged) RC_ASSERT(std::abs(entry.second) < 1e-8);
  RC_ASSERT(site.rows(R"(
      SELECT abs((SELECT total(min(used, granted)) FROM allocations WHERE unit = 'SU') -
                 (SELECT total(quantity) FROM invoice_lines WHERE kind = 'covered')) < 1e-8)")
                .front() == "1");
}

// A prepayment that covers everything takes the rounding of each price's line with it.
void check_same_money(const GrantedSite& one, const GrantedSite& other) {
  auto cents = amounts_by_month_of_use(one.database);
  for (const auto& [whose, minor] : amounts_by_month_of_use(other.database)) cents[whose] -= minor;
  const bool prepaid = !one.rows("SELECT 1 FROM grants WHERE unit = 'USD'").empty();
  for (const auto& entry : cents) RC_ASSERT(std::abs(entry.second) <= (prepaid ? 1 : 0));
}

TEST(AllocationHistory, UnitsAreCoveredOrBeyondAndNeitherOrderNorClosingChangesThem) {
  const auto property = [] {
    InventedHistory history;
    for (const char* queue : {"q0", "q1"}) history.add_rate_for(queue);
    for (int number = 0; number < 5; ++number) history.add_job(number);
    for (int grant = 0; grant < 3; ++grant) history.add_any_grant();
    for (const std::int64_t above : {std::int64_t{0}, 1 + any_below(60)})
      history.add_price_above(above);
    GrantedSite open;
    history.play_shuffled(open);
    check_units_are_covered_or_beyond(open, history.units);

    history.steps.emplace_back(
        [month = any_month()](GrantedSite& site) { close_through(site.database, month, {}); });
    GrantedSite closed;
    history.play_shuffled(closed);
    const std::string drawn =
        "SELECT printf('%s %s %s %s %.8f %.8f', payer, unit, from_date, to_date, granted, used) "
        "FROM allocations ORDER BY 1";
    RC_ASSERT(open.rows(drawn) == closed.rows(drawn));
    check_same_money(open, closed);
    RC_ASSERT(verify_billing(closed.database) == std::vector<std::string>());
  };
  check_few_cases(property);
}

}  // namespace
}  // namespace jobmeter
