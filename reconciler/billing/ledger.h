#pragma once

// Payers' use, drawn day by day on their grants, with the rest priced. Payers who share a grant
// must be in the same ledger.

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "reconciler/billing/allocation.h"

namespace jobmeter {

// What a payer's runs that ended on one day were charged in one unit.
struct DayUse {
  std::string date;
  std::string payer;
  std::string unit;
  std::string payer_class;
  Cost amount;
  Cost money;  // What it comes to before any prepayment. A ledger fills this in.

  // Money includes what the other units cost.
  Cost counted_in(const std::string& other_unit, const Currency& currency) const {
    if (other_unit == currency.code) return money;
    return other_unit == unit ? amount : Cost();
  }
  // The order in which a ledger takes them.
  auto key() const { return std::tie(date, payer, unit, payer_class); }
};

// How much of a payer's use in one month grants covered, and how much was priced. Any other use has
// neither grant nor price.
struct Settlement {
  std::map<std::pair<std::string, std::int64_t>, Cost> covered;  // By unit and grant.
  std::map<std::int64_t, Cost> priced;                           // Units, by price.
};
using Settlements =
    std::map<std::string, std::map<std::string, Settlement>>;  // By month and payer.

// What a payer had drawn on one allocation, whose first day is `period`. With no grant, it is what
// counts towards volume tiers in the year that begins with the month `period`.
struct KeptDraw {
  std::string payer;
  std::int64_t grant_id = 0;
  std::string period;
  std::string unit;
  Drawn drawn;

  bool operator==(const KeptDraw&) const = default;
};

// All that a ledger needs to go on after a month.
struct LedgerState {
  std::string month;  // Empty at the very start.
  std::vector<KeptDraw> draws;
};

class Ledger {
 public:
  // `use` is that of the months after `start`, in the order of DayUse::key(). Recurring grants
  // without an end are laid out through `last_date` or the last use. `policy` must outlive it.
  Ledger(const Policy& policy, const PayerNames& payers, std::vector<DayUse> use,
         std::string_view last_date, const LedgerState& start = {});
  Ledger(Ledger&&) = default;
  // A copy to try more use on. It lacks the list of use.
  Ledger trial() const;

  // Takes all that happens before that day's use: grants that begin, and entries.
  void open_day(std::string_view date);
  // Takes that day's use too.
  void run_through(std::string_view date = kLastDate);
  // Draws further use, all of one day, and fills in its money.
  void draw(std::span<DayUse> day);
  // From now on, new units leave invoiced overuse in the balance. This is for the balance of an
  // earlier day, which counts later use but not later grants.
  void keep_counting_overuse() { sets_overuse_aside_ = false; }

  const std::vector<DayUse>& use() const { return use_; }
  const std::vector<Allocation>& allocations() const { return allocations_; }
  // Those that the payer may draw on, by its place on that day and whatever their own dates, in the
  // order in which it would.
  std::vector<const Allocation*> allocations_open_to(std::string_view payer, std::string_view unit,
                                                     std::string_view date) const;
  // The payer's balance on that day, before what is reserved or may be overdrawn.
  Cost left(std::string_view payer, std::string_view unit, std::string_view date) const;
  const Settlements& settlements() const { return settlements_; }
  // By decision: how much more an entry took than remained at the start of its day.
  const std::map<std::int64_t, Cost>& shortfalls() const { return shortfalls_; }
  // Call it after run_through() the month's last day.
  LedgerState state_after(const std::string& month) const;

 private:
  struct Event {
    enum Kind : std::uint8_t { kBegin, kOpeningBalance, kEntry };
    std::string date;
    Kind kind = kBegin;
    std::size_t allocation = 0;
    const GrantEntry* entry = nullptr;
  };
  // Use that is looking for a grant.
  struct Claim {
    DayUse* use = nullptr;
    std::string_view unit;
    Cost rest;
    Allocation* last = nullptr;  // The last that it could draw on.
  };

  explicit Ledger(const Policy& policy) : policy_(policy) {}

  void lay_out(const Grant& grant, const std::string& first_date, std::string_view last_date);
  void restore(const LedgerState& state);
  void apply(const Event& event);
  void open_balance(const Grant& grant, const std::string& date);
  void take_units(Allocation& allocation, const GrantEntry& entry);
  void set_overuse_aside(const Allocation& fresh, const std::string& date);
  std::vector<Allocation*> in_force(std::string_view holder, std::string_view unit,
                                    std::string_view date, bool shared);
  void cover(std::vector<Claim>& claims, const std::string& date);
  void share_out(Allocation& allocation, std::span<Claim* const> claims, const std::string& date);
  static void book(Allocation& allocation, const std::string& payer, const Drawn& drawn);
  Cost put_price_on(const DayUse& use, Cost amount);

  const Policy& policy_;
  std::vector<DayUse> use_;
  std::size_t next_use_ = 0;
  std::vector<Event> events_;  // By day.
  std::size_t next_event_ = 0;
  std::vector<Allocation> allocations_;
  // Places in `allocations_`, by the grant's payer: all, and those that last into `month_`.
  std::multimap<std::string_view, std::size_t> by_holder_;
  std::multimap<std::string_view, std::size_t> of_month_;
  std::string month_;
  bool has_shared_grant_ = false;
  bool sets_overuse_aside_ = true;
  Settlements settlements_;
  std::map<std::int64_t, Cost> shortfalls_;
  // By payer, first month of the site's year, and unit.
  std::map<std::tuple<std::string, std::string, std::string>, Cost> towards_tiers_;
};

// Whether the unit is money, or has a price for that class in that month.
bool is_invoiced(std::string_view unit, std::string_view payer_class, std::string_view month,
                 const Policy& policy);

// The payer, and all whose use bears on its own through shared grants, revoked ones included.
PayerNames family_of(const std::string& payer, const Policy& policy);

}  // namespace jobmeter
