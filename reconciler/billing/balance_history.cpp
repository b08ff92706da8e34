#include "reconciler/billing/balance_history.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <utility>

namespace jobmeter {
namespace {

// Follows one unit, a day at a time.
class UnitHistory {
 public:
  UnitHistory(const std::string& payer, std::string unit, const Ledger& ledger,
              const Policy& policy)
      : payer_(payer), unit_(std::move(unit)), ledger_(ledger), policy_(policy) {}

  // Call it after Ledger::open_day().
  void note_opening(const std::string& date) {
    if (date.ends_with("-01")) write_use();
    const Standings before = std::exchange(standings_, standings_on(date));
    for (const Standing& old : before) {
      if (find(standings_, old.allocation) == nullptr) note_end(old, date);
    }
    Cost unexplained;
    for (const Standing& now : standings_) {
      const Standing* old = find(before, now.allocation);
      const Cost change = now.left - (old != nullptr ? old->left : Cost());
      if (now.allocation->grant->payer == payer_) {
        unexplained += note_own_news(*now.allocation, change, old != nullptr, date);
      } else {
        note_shared_news(*now.allocation, change, old != nullptr, date);
      }
    }
    if (unexplained > Cost()) {
      add({date, ChangeKind::kInvoiced, unexplained,
           "Overuse that was invoiced is not taken from new units"});
    } else if (unexplained < Cost()) {
      add({date, ChangeKind::kUse, unexplained,
           "Earlier use that a reduced grant no longer covers"});
    }
  }

  // Call it after Ledger::run_through(). `used` is the payer's use since the last call.
  void note_use(const std::string& date, Cost used) {
    const Standings before = std::exchange(standings_, standings_on(date));
    if (standings_.empty() && !changes_.empty()) without_grant_ += used;
    for (std::size_t i = 0; i < standings_.size(); ++i) {
      const Cost own = standings_[i].own_use - before[i].own_use;
      const Cost others = before[i].left - standings_[i].left - own;
      own_use_ += own;
      (standings_[i].allocation->grant->payer == payer_ ? use_below_ : others_use_) += others;
      if (others != Cost()) last_use_ = date;
    }
    if (used != Cost()) last_use_ = date;
  }

  void write_use() { write_use("in " + month_of(last_use_), last_use_); }

  void write_use(const std::string& when, const std::string& date) {
    const Cost without_grant = std::exchange(without_grant_, {});
    if (own_use_ != Cost())
      append({date, ChangeKind::kUse, -std::exchange(own_use_, {}), "Use " + when});
    if (without_grant != Cost()) {
      append({date, ChangeKind::kUse, Cost(),
              fmt::format("Use of {} {} {}, while no grant was in force",
                          format_amount(without_grant, 3), unit_, when)});
    }
    if (use_below_ != Cost())
      append({date, ChangeKind::kUse, -std::exchange(use_below_, {}),
              "Use by the payers below it " + when});
    if (others_use_ != Cost())
      append({date, ChangeKind::kShared, -std::exchange(others_use_, {}),
              "Others drew on what is shared " + when});
  }

  const std::vector<BalanceChange>& changes() const { return changes_; }

 private:
  struct Standing {
    const Allocation* allocation = nullptr;
    Cost left;
    Cost own_use;
  };
  using Standings = std::vector<Standing>;

  static const Standing* find(const Standings& all, const Allocation* allocation) {
    const auto found = std::ranges::find(all, allocation, &Standing::allocation);
    return found == all.end() ? nullptr : &*found;
  }

  Standings standings_on(const std::string& date) const {
    Standings all;
    for (const Allocation* one : ledger_.allocations_open_to(payer_, unit_, date)) {
      if (!one->covers(date)) continue;
      all.push_back({one, counted_for(payer_, *one, date).left(), one->drawn_by(payer_).counted()});
    }
    return all;
  }

  // "Grant 5 of science (the period from 2027-01-01)"
  std::string name_of_period(const Allocation& one) const {
    const Grant& grant = *one.grant;
    return fmt::format("Grant {}{}{}", grant.id, grant.payer == payer_ ? "" : " of " + grant.payer,
                       grant.recurs() ? " (the period from " + one.from + ")" : "");
  }

  void note_end(const Standing& old, const std::string& date) {
    const Allocation& one = *old.allocation;
    const char* const outcome = one.covers(date)    ? "is no longer shared with this payer"
                                : old.left > Cost() ? "expired with units unused"
                                : old.left < Cost()
                                    ? "expired overdrawn, which no other grant bears"
                                    : "expired";
    add({day_before(date), ChangeKind::kExpiry, -old.left,
         fmt::format("{} {}", name_of_period(one), outcome), one.grant->id});
  }

  void note_shared_news(const Allocation& one, Cost change, bool was_there,
                        const std::string& date) {
    if (was_there && change == Cost()) return;
    add({date, was_there ? ChangeKind::kShared : ChangeKind::kGrant, change,
         fmt::format("{} {}", name_of_period(one),
                     was_there ? "changed" : "is shared with this payer"),
         one.grant->id});
  }

  // Returns the part of `change` that the grant's own terms and entries do not explain.
  Cost note_own_news(const Allocation& one, Cost change, bool was_there, const std::string& date) {
    const Grant& grant = *one.grant;
    if (one.from == date) {
      add(beginning_of(one));
      change -= grant.amount;
    }
    for (const GrantEntry* entry : one.entries) {
      if (entry->date == date) change -= entry->amount;
    }
    if (grant.used_before > Cost() && date == opening_day(grant, policy_.site) &&
        change != Cost()) {
      add({date, ChangeKind::kOpeningBalance, std::exchange(change, {}),
           "Used before jobmeter kept the books", grant.id});
    }
    for (const GrantEntry* entry : one.entries) {
      if (entry->date != date) continue;
      // An extension brings back what had lapsed.
      const bool revives = !was_there && one.from != date && !entry->until.empty();
      add(change_by(*entry, grant, revives ? std::exchange(change, {}) : entry->amount));
    }
    if (change != Cost() && one.period_end == day_before(date)) {
      add({date, ChangeKind::kExpiry, std::exchange(change, {}),
           name_of_period(one) + " was overdrawn, which is not carried over", grant.id});
    }
    return change;
  }

  BalanceChange beginning_of(const Allocation& one) const {
    const Grant& grant = *one.grant;
    const std::string until = one.first_until.empty() ? "" : ", until " + one.first_until;
    if (!grant.transfer_id) {
      return {
          one.from, ChangeKind::kGrant, grant.amount,
          fmt::format("Grant {}{}{}", grant.id, until, grant.note.empty() ? "" : ": " + grant.note),
          grant.id};
    }
    return {one.from,
            ChangeKind::kTransfer,
            grant.amount,
            fmt::format("Grant {}{}, {}: {}", grant.id, until, grant.note,
                        policy_.decisions.at(*grant.transfer_id).reason),
            grant.id,
            grant.transfer_id};
  }

  BalanceChange change_by(const GrantEntry& entry, const Grant& grant, Cost amount) const {
    const Decision& decision = policy_.decisions.at(entry.decision_id);
    BalanceChange change{entry.date, ChangeKind::kAdjust, amount, "adjusted",
                         grant.id,   decision.id};
    if (decision.kind == DecisionKind::kTransfer) {
      change.kind = ChangeKind::kTransfer;
      change.description = "gave units to " + decision.payer;
    } else if (decision.kind == DecisionKind::kExtend) {
      change.kind = ChangeKind::kExtend;
      change.description = "extended to " + entry.until;
    }
    change.description =
        fmt::format("Grant {} {}: {}", grant.id, change.description, decision.reason);
    return change;
  }

  // The use so far comes first, so that each line's balance is that of its day.
  void add(BalanceChange change) {
    write_use();
    append(std::move(change));
  }

  void append(BalanceChange change) {
    change.unit = unit_;
    change.balance =
        (changes_.empty() ? Cost() : changes_.back().balance) + change.amount.value_or(Cost());
    changes_.push_back(std::move(change));
  }

  const std::string& payer_;
  const std::string unit_;
  const Ledger& ledger_;
  const Policy& policy_;
  Standings standings_;
  // Since the last line for use.
  Cost own_use_;
  Cost without_grant_;
  Cost use_below_;
  Cost others_use_;
  std::string last_use_;
  std::vector<BalanceChange> changes_;
};

}  // namespace

std::vector<BalanceChange> balance_history(const std::string& payer, Ledger ledger,
                                           const std::string& today, const Policy& policy) {
  std::map<std::string, UnitHistory> units;
  std::string first_day = today;
  for (const Allocation& one : ledger.allocations()) {
    if (one.grant->payer != payer && !one.grant->shared) continue;
    units.try_emplace(one.grant->unit, payer, one.grant->unit, ledger, policy);
    first_day = std::min(first_day, one.from);
  }
  auto use = std::ranges::lower_bound(ledger.use(), first_day, {}, &DayUse::date);
  for (std::string date = first_day; date <= today; date = day_after(date)) {
    ledger.open_day(date);
    for (auto& [unit, history] : units) history.note_opening(date);
    ledger.run_through(date);
    std::map<std::string, Cost> used;
    for (; use != ledger.use().end() && use->date == date; ++use) {
      if (use->payer != payer) continue;
      used[policy.currency.code] += use->money;
      if (use->unit != policy.currency.code) used[use->unit] += use->amount;
    }
    for (auto& [unit, history] : units) history.note_use(date, used[unit]);
  }
  ledger.keep_counting_overuse();
  ledger.run_through();
  std::vector<BalanceChange> changes;
  for (auto& [unit, history] : units) {
    history.write_use();
    history.note_use(today, {});
    history.write_use("after " + today, today);
    std::ranges::copy(history.changes(), std::back_inserter(changes));
  }
  return changes;
}

}  // namespace jobmeter
