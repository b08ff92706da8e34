// Logs, readings, formulas, grants, entries, prices and closings reach real databases in any order.

#include <fmt/format.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <array>
#include <cmath>
#include <ctime>
#include <functional>
#include <iostream>
#include <map>

#include "common/messages.h"
#include "reconciler/answers/balances.h"
#include "reconciler/answers/grant_list.h"
#include "reconciler/billing/usage_lines.h"
#include "reconciler/charging/closing.h"
#include "reconciler/charging/grant_changes.h"
#include "reconciler/charging/ledgers.h"
#include "reconciler/charging/prices.h"
#include "reconciler/charging/verify_billing.h"
#include "reconciler/loading/derive.h"
#include "reconciler/loading/ingest.h"
#include "reconciler/reading/sources.h"
#include "reconciler/schedulers/pbs/pbs.h"
#include "reconciler/store/grants.h"
#include "reconciler/store/invoices.h"
#include "reconciler/store/pending_items.h"
#include "reconciler/store/policy.h"
#include "reconciler/store/sqlite/query.h"
#include "reconciler/store/usage_facts.h"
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
std::string any_payer() { return fmt::format("p{}", any_below(3)); }
std::string any_month() { return fmt::format("2024-0{}", 1 + any_below(3)); }
std::string any_day() { return fmt::format("{}-{:02}", any_month(), 1 + any_below(28)); }

// What was invented, with the units that it must come to.
struct InventedHistory {
  std::vector<SiteStep> steps;
  std::map<std::string, double> units;          // By payer.
  std::map<std::string, std::int64_t> factors;  // By queue.
  Cost opening_balances;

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
    add_log(number, line);
  }

  void add_item_rate(const std::string& item, const std::string& charge) {
    steps.emplace_back([=](GrantedSite& site) {
      Rate rate{.validity = validity_of(site.database.calendar(), "2023", "")};
      rate.item = item;
      rate.add_formula(Formula(charge, rate.subject()));
      add_rate(site.database, rate, {});
      reprice(site.database, kAllTime.begin);
    });
  }

  // Two readings, each of which stands for eight days, an amount, and a reservation of some days.
  void add_items() {
    add_item_rate("work", "SU = used_tb * hours / 70");
    add_item_rate("help", "SU = quantity / 7");
    add_item_rate("reservation", "SU = idle_core_hours / 7");
    for (const char* date : {"2024-01-28", "2024-02-25"}) {
      const std::string payer = any_payer();
      const std::int64_t tb = 1 + any_below(9);
      units[payer] += static_cast<double>(8 * tb * 24) / 70;
      add_usage({.readings = {{"work", date, {OwnerKind::kGroup, payer}, tb * 1'000'000'000'000}}});
    }
    const Amount help{
        "help", any_day(), {OwnerKind::kPayer, any_payer()}, cost_of_minor(any_below(90), 0)};
    units[help.owner.name] += help.quantity.units() / 7;
    add_usage({.amounts = {help}});

    const std::string payer = any_payer();
    const std::int64_t start = 1'704'153'600 + any_below(80 * kDayS);
    const std::int64_t seconds = 61 + any_below(4 * kDayS);
    units[payer] += static_cast<double>(2 * seconds) / 7 / 3600;
    add_log(99, fmt::format("01/01/2024 00:00:00;B;R99.oak;owner=u@oak name=NULL account={} "
                            "queue=R99 ctime=1 start={} end={} nodes=(n1:ncpus=2)\n",
                            payer, start, start + seconds));
  }

  void add_usage(const UsageRows& rows) {
    steps.emplace_back([rows](GrantedSite& site) {
      store_usage(site.database, {"-"}, rows, {});
      price_items_until(site.database, std::time(nullptr));
      reprice(site.database, std::nullopt);
    });
  }

  void add_log(int number, const std::string& line) {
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
    const GrantTerms grant{
        .payer = any_payer(),
        .unit = prepaid ? "USD" : "SU",
        .amount = cost_of_minor(any_below(prepaid ? 10 : 80), 0),
        .validity = validity_of(Calendar("America/Denver"), std::min(one, other),
                                any_below(4) == 0 ? "" : std::max(one, other)),
        .recurrence = any_below(3) == 0 ? Recurrence::kMonthly : Recurrence::kOnce};
    steps.emplace_back([grant](GrantedSite& site) {
      add_grant(site.database, grant, {});
      reprice(site.database, std::nullopt);
    });
  }

  // Of any kind. A grant that recurs begins in January and ends in March. Returns all that it
  // gives.
  Cost add_grant_of_any_kind() {
    GrantTerms grant{
        .payer = any_payer(), .unit = "SU", .amount = cost_of_minor(10 + any_below(80), 0)};
    const Calendar calendar("America/Denver");
    const std::string one = any_day();
    const std::string other = any_day();
    grant.validity =
        validity_of(calendar, std::min(one, other), any_below(3) == 0 ? "" : std::max(one, other));
    grant.shared = any_below(2) == 0;
    grant.used_before = cost_of_minor(any_below(2) * any_below(10), 0);
    opening_balances += grant.used_before;
    if (any_below(3) == 0) {
      grant.validity = validity_of(calendar, "2024-01-05", "2024-03-20");
      grant.recurrence = Recurrence::kMonthly;
      grant.carry = static_cast<int>(any_below(3));
    }
    steps.emplace_back([grant](GrantedSite& site) {
      add_grant(site.database, grant, {});
      reprice(site.database, std::nullopt);
    });
    return {grant.amount.parts * (grant.recurs() ? 3 : 1)};
  }

  // It acts on some grant that is there by then, unless it is refused.
  void add_any_entry() {
    constexpr std::array kKinds = {DecisionKind::kAdjust, DecisionKind::kTransfer,
                                   DecisionKind::kExtend};
    Decision decision{.kind = kKinds.at(static_cast<std::size_t>(any_below(3)))};
    GrantEntry entry{.date = any_day(), .amount = cost_of_minor(-1 - any_below(40), 0)};
    if (decision.kind == DecisionKind::kAdjust && any_below(2) == 0) entry.amount = -entry.amount;
    if (decision.kind == DecisionKind::kTransfer) decision.payer = any_payer();
    if (decision.kind == DecisionKind::kExtend) entry = {.date = entry.date, .until = any_day()};
    steps.emplace_back([=, choice = static_cast<std::size_t>(any_below(99))](GrantedSite& site) {
      const Policy policy = read_policy(site.database);
      if (policy.grants.empty()) return;
      try {
        site.database.transaction([&] {
          make_entry(site.database, policy.grants[choice % policy.grants.size()], entry, decision,
                     policy);
          reprice(site.database, std::nullopt);
        });
      } catch (const std::runtime_error& refusal) {
        const std::string_view why = refusal.what();
        RC_ASSERT(why.starts_with("grant ") || why.starts_with("that would") ||
                  why.starts_with("the new end"));
      }
    });
  }

  void add_parent(const char* payer, const char* parent) {
    const PayerRule rule{
        RuleKind::kParent, parent, payer,
        validity_of(Calendar("America/Denver"), any_below(2) == 0 ? "" : any_day(), "")};
    steps.emplace_back([rule](GrantedSite& site) {
      add_payer_rule(site.database, rule, {});
      reprice(site.database, std::nullopt);
    });
  }

  void add_closing() {
    steps.emplace_back([month = any_month()](GrantedSite& site) {
      if (month > closed_through(site.database)) close_through(site.database, month, {});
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
    std::vector<std::string> notes_on_closed_months;
    const WarningTrap quiet(notes_on_closed_months);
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
    if (any_below(3) > 0) history.add_items();
    for (int grant = 0; grant < 3; ++grant) history.add_any_grant();
    for (const std::int64_t above : {std::int64_t{0}, 1 + any_below(60)})
      history.add_price_above(above);
    GrantedSite open;
    history.play_shuffled(open);
    check_units_are_covered_or_beyond(open, history.units);

    history.add_closing();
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

// `granted` is without entries. Transfers must cancel out, so only adjustments are added to it.
void check_units_are_conserved(const GrantedSite& site, const InventedHistory& history,
                               Cost granted) {
  const Policy policy = read_policy(site.database);
  for (const Grant& grant : policy.grants) {
    for (const GrantEntry& entry : grant.entries) {
      if (policy.decisions.at(entry.decision_id).kind == DecisionKind::kAdjust)
        granted += entry.amount;
    }
  }
  Cost covered;
  Cost priced;
  for (const auto& [month, by_payer] : settle(site.database, policy)) {
    for (const auto& [payer, settlement] : by_payer) {
      for (const auto& [source, amount] : settlement.covered) covered += amount;
      for (const auto& [price, amount] : settlement.priced) priced += amount;
    }
  }
  Cost lapsed_or_left;
  constexpr std::int64_t kEndOfMarch = 1'711'843'200;
  for (const ListedGrant& one :
       list_grants(site.database, policy, std::nullopt, false, kEndOfMarch))
    lapsed_or_left += one.lapsed + std::max(one.remaining, Cost());
  RC_ASSERT(format_amount(granted) ==
            format_amount(history.opening_balances + covered + lapsed_or_left));

  double charged = 0;
  for (const auto& [payer, units] : history.units) charged += units;
  RC_ASSERT(std::abs((covered + priced).units() - charged) < 1e-8);
  // An SU costs 1, and each payer's month is rounded.
  std::int64_t cents = 0;
  for (const auto& [whose, minor] : amounts_by_month_of_use(site.database)) cents += minor;
  RC_ASSERT(std::abs(cents - rounded(priced, 2)) <= 5);
}

void check_histories_end_on_balances(const GrantedSite& site, const std::string& date) {
  const Policy policy = read_policy(site.database);
  const std::int64_t now = validity_of(site.database.calendar(), date, "").period.begin;
  for (const std::string payer : {"p0", "p1", "p2"}) {
    const auto changes = history_of(site.database, policy, payer, now);
    const auto balances = balances_of(site.database, policy, PayerNames{payer}, now).balances;
    RC_ASSERT(format_amount(changes.empty() ? Cost() : changes.back().balance) ==
              format_amount(balances.empty() ? Cost() : balances.front().remaining()));
  }
}

TEST(AllocationHistory, UnitsAreConservedAndEachHistoryEndsOnItsBalance) {
  const auto property = [] {
    InventedHistory history;
    for (const char* queue : {"q0", "q1"}) history.add_rate_for(queue);
    for (int number = 0; number < 8; ++number) history.add_job(number);
    if (any_below(3) > 0) history.add_items();
    Cost granted;
    for (int grant = 0; grant < 3; ++grant) granted += history.add_grant_of_any_kind();
    for (int entry = 0; entry < 12; ++entry) history.add_any_entry();
    history.add_parent("p1", "p0");
    history.add_parent("p2", any_below(2) == 0 ? "p0" : "p1");
    for (int closing = 0; closing < 2; ++closing) history.add_closing();
    GrantedSite site;
    store_currency(site.database, Currency());
    add_unit_price(site.database, {.from_month = "2023-01", .unit = "SU", .price = {1'000'000'000}},
                   {});
    history.play_shuffled(site);

    check_units_are_conserved(site, history, granted);
    for (const std::string& date : {any_day(), any_day(), std::string("2024-05-01")})
      check_histories_end_on_balances(site, date);
    RC_ASSERT(verify_billing(site.database) == std::vector<std::string>());
  };
  check_few_cases(property);
}

}  // namespace
}  // namespace jobmeter
