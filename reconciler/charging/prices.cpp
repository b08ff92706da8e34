#include "reconciler/charging/prices.h"

#include <algorithm>
#include <ctime>
#include <map>
#include <set>
#include <utility>

#include "common/messages.h"
#include "reconciler/billing/item_changes.h"
#include "reconciler/charging/item_days.h"
#include "reconciler/charging/learned_node_sizes.h"
#include "reconciler/charging/ledgers.h"
#include "reconciler/charging/moves.h"
#include "reconciler/charging/priced_runs.h"
#include "reconciler/charging/settlements.h"
#include "reconciler/store/charges.h"
#include "reconciler/store/day_use.h"
#include "reconciler/store/held_back_runs.h"
#include "reconciler/store/invoices.h"
#include "reconciler/store/item_charges.h"
#include "reconciler/store/pending_items.h"
#include "reconciler/store/policy.h"
#include "reconciler/store/priced_days.h"
#include "reconciler/store/sqlite/dry_run.h"
#include "reconciler/store/stored_sums.h"

namespace jobmeter {
namespace {

// A UTC day overlaps one local day, or two.
std::vector<Period> pending_local_days(const Database& database) {
  std::vector<Period> days;
  for (const std::int64_t day : pending_price_days(database)) {
    for (std::int64_t time = std::max(day * kDayS, days.empty() ? kAllTime.begin : days.back().end);
         time < (day + 1) * kDayS; time = days.back().end) {
      days.push_back(database.calendar().day_around(time));
    }
  }
  return days;
}

class Pricer {
 public:
  explicit Pricer(Database& database)
      : database_(database),
        policy_(read_policy(database)),
        charges_(database),
        last_closed_(closed_through(database)),
        first_open_(last_closed_.empty() ? "" : month_after(last_closed_)),
        upgrading_(database.number_setting(kUpgradeSetting) != 0),
        held_back_(held_back_run_keys(database)) {}

  void price_day(Period ended) {
    const std::string month = database_.calendar().month(ended.begin);
    DaySums sums(ended, database_.calendar(), policy_);
    if (month <= last_closed_) {
      // By the hour, as what was billed is held in memory.
      constexpr std::int64_t kHourS = 3600;
      for (std::int64_t begin = ended.begin; begin < ended.end; begin += kHourS) {
        price_and_adjust(month, {begin, std::min(begin + kHourS, ended.end)}, sums);
      }
    } else {
      for_each_priced_run(database_, ended, policy_,
                          [&](const ReportedRun& run, const Charge& charge) {
                            charges_.put(run.id, charge, use_of_run(run, policy_));
                            sums.add(run, charge);
                          });
    }
    replace_day_use(database_, database_.calendar().day(ended.begin),
                    charges_.finish_day(month, ended.begin), policy_);
    replace_day_sums(database_, sums);
    touch(month);
  }

  // Call after the days' runs are priced, as a reservation's idle part rests on those.
  // Returns the first month that has changed, which is after all months if none has.
  std::string price_items() {
    const auto pending = pending_item_days(database_);
    std::set<std::pair<std::string, std::string>> changed;  // Months and items.
    ItemDays days(database_, policy_, pending.empty() ? "" : pending.begin()->first);
    for (const auto& [date, items] : pending) {
      const std::string month = month_of(date);
      bool use_has_changed = false;
      for (const std::string& item : items) {
        const std::vector<ItemCharge> fresh = days.charges_on(item, date);
        if (month <= last_closed_) {
          const auto billed = billed_items_on(database_, item, date, last_closed_);
          note_item_adjustment(database_, item, date, first_open_,
                               !items_bill_alike(billed, fresh, policy_));
        }
        if (fresh == item_charges_on(database_, item, date)) continue;
        replace_item_charges(database_, item, date, fresh);
        changed.emplace(month, item);
        use_has_changed = true;
      }
      if (!use_has_changed) continue;
      const Period day = database_.calendar().period(date).value_or(Period());
      replace_day_use(database_, date, charges_.day_sums(month, day.begin), policy_);
    }
    for (const auto& [month, item] : changed) {
      sum_up_item_month(database_, item, month);
      touch(month);
    }
    return changed.empty() ? std::string(kLastDate) : changed.begin()->first;
  }

  void touch_open_months() {
    touch(first_open_);
    for (const std::string& month : invoiced_months(database_)) touch(month);
    for (const auto& [id, decision] : policy_.decisions) {
      touch(decision.month);
      touch(decision.refund_month);
    }
  }

  // Nothing has changed before `first_month`, which is empty if anything may have.
  void write_invoices(const std::string& first_month) {
    const Settlements settlements = settle_and_store(database_, policy_, first_month);
    // What one month draws on a grant or a tier bears on all that follow.
    if (policy_.ever_had_grant_or_price()) {
      for (const std::string& month : invoiced_months(database_)) {
        if (month >= first_month) touch(month);
      }
      for (const auto& [month, by_payer] : settlements) {
        if (month >= first_month) touch(month);
      }
    }
    for (const std::string& month : touched_) {
      replace_invoices(
          database_, month,
          invoices_from(database_, month, charges_.month_sums(month),
                        item_sums_of(database_, month), settlements, policy_, first_month));
    }
  }

 private:
  void touch(const std::string& month) {
    if (!month.empty()) touched_.insert(month <= last_closed_ ? first_open_ : month);
  }

  bool stands_as(const BilledRuns& billed, std::string_view run_key, const Charge& charge) const {
    const auto found = billed.find(run_key);
    return found != billed.end() && bills_alike(found->second.charge, charge, policy_);
  }

  // Holds back what an upgrade changes. Such runs count in the day's sums as they stand billed.
  void hold_back_changes(const std::string& month, Period ended) {
    BilledRuns standing = charges_.billed_runs(ended, first_open_);
    const auto hold = [&](std::string_view run_key) {
      if (upgrading_ && held_back_.emplace(run_key).second) hold_back(database_, run_key, month);
    };
    for_each_priced_run(database_, ended, policy_,
                        [&](const BillableRun& run, const Charge& charge) {
                          if (!charge.terms.is_on_invoice()) return;
                          if (!stands_as(standing, run.run_key, charge)) return hold(run.run_key);
                          const std::string key(run.run_key);
                          standing.erase(key);
                          if (held_back_.erase(key) > 0) stop_holding_back(database_, key);
                        });
    for (const auto& [run_key, billed] : standing) {
      hold(run_key);
      if (held_back_.contains(run_key)) charges_.add_to_sums(billed.charge);
    }
  }

  void price_and_adjust(const std::string& month, Period ended, DaySums& sums) {
    if (upgrading_ || !held_back_.empty()) hold_back_changes(month, ended);
    charges_.drop_open_adjustments(ended, last_closed_);
    BilledRuns billed = charges_.billed_runs(ended, last_closed_);
    for_each_priced_run(database_, ended, policy_,
                        [&](const ReportedRun& run, const Charge& charge) {
                          const bool held = held_back_.contains(run.run_key);
                          charges_.put(run.id, charge, use_of_run(run, policy_), !held);
                          sums.add(run, charge);
                          if (stands_as(billed, run.run_key, charge)) {
                            billed.erase(billed.find(run.run_key));
                          } else if (!held && charge.terms.is_on_invoice()) {
                            charges_.rebill(run.id, charge, first_open_);
                          }
                        });
    for (const auto& [run_key, changed] : billed) {
      if (!held_back_.contains(run_key)) charges_.reverse(run_key, changed, first_open_);
    }
  }

  Database& database_;
  const Policy policy_;
  ChargeTable charges_;
  const std::string last_closed_;
  const std::string first_open_;
  const bool upgrading_;
  std::set<std::string, std::less<>> held_back_;
  std::set<std::string> touched_;
};

void price_pending_days(Database& database, Reach reach) {
  Pricer pricer(database);
  const std::vector<Period> days = pending_local_days(database);
  for (const Period day : days) pricer.price_day(day);
  std::string first_month = pricer.price_items();
  if (!days.empty())
    first_month = std::min(first_month, database.calendar().month(days.front().begin));
  if (reach == Reach::kAllOpenInvoices) {
    store_list_prices(database, read_policy(database));
    pricer.touch_open_months();
    pricer.write_invoices("");
  } else if (first_month != kLastDate) {
    pricer.write_invoices(first_month);
  }
  clear_pending_price_days(database);
  clear_pending_item_days(database);
}

// A late log is in the ordinary course of things, but not what it does to a closed month.
void price_new_figures(Database& database) {
  const std::string last_closed = closed_through(database);
  const std::string first_month = first_pending_month(database);
  if (first_month > last_closed) return price_pending_days(database, Reach::kThoseOfItsRuns);
  const MonthTotals before = month_totals(database, first_month);
  price_pending_days(database, Reach::kThoseOfItsRuns);
  std::vector<Move> moves = moves_since(database, before);
  std::erase_if(moves, [&](const Move& move) { return move.month > last_closed; });
  for (const std::string& sentence : describe_moves(database, moves)) warn(sentence);
}

void warn_of_held_back(Database& database) {
  const std::vector<std::string> months = held_back_months(database);
  if (months.empty()) return;
  const DryRun rollback(database);
  const MonthTotals before = month_totals(database);
  release_held_back(database, std::nullopt, 0);
  reprice(database, month_period(database.calendar(), months.front()).begin);
  const auto sentences = describe_moves(database, moves_since(database, before));
  if (sentences.empty()) return;
  warn("these changes are held back until `jobmeter accept --upgrade`:");
  for (const std::string& sentence : sentences) warn("  " + sentence);
}

void price_upgraded_figures(Database& database) {
  const MonthTotals before = month_totals(database);
  price_pending_days(database, Reach::kAllOpenInvoices);
  database.set_setting(kUpgradeSetting, "0");
  for (const std::string& sentence : describe_moves(database, moves_since(database, before))) {
    warn("the upgrade changes " + sentence);
  }
  warn_of_held_back(database);
}

}  // namespace

std::string first_pending_month(const Database& database) {
  const std::vector<std::int64_t> days = pending_price_days(database);
  const std::string of_runs =
      days.empty() ? std::string(kLastDate) : database.calendar().month(days.front() * kDayS);
  const std::string item_day = first_pending_item_day(database);
  return item_day.empty() ? of_runs : std::min(of_runs, month_of(item_day));
}

void refresh_prices(Database& database) {
  const bool upgrading = database.number_setting(kUpgradeSetting) != 0;
  database.transaction([&] {
    price_items_until(database, std::time(nullptr));
    mark_days_of_reserved_runs(database);
    if (first_pending_month(database) == kLastDate && !upgrading) return;
    extend_calendar_days(database);
    learn_node_sizes(database);
    mark_days_of_reserved_runs(database);  // Again, as a node's size may have marked more runs.
    upgrading ? price_upgraded_figures(database) : price_new_figures(database);
  });
}

void reprice(Database& database, std::optional<std::int64_t> since, Reach reach) {
  database.transaction([&] {
    extend_calendar_days(database);
    if (since) mark_price_days_since(database, *since);
    if (since) mark_days_of_all_items(database, {*since, kAllTime.end});
    learn_node_sizes(database);
    mark_days_of_reserved_runs(database);
    price_pending_days(database, reach);
  });
}

}  // namespace jobmeter
