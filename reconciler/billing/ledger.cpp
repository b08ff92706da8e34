#include "reconciler/billing/ledger.h"

#include <algorithm>

#include "reconciler/billing/list_price.h"

namespace jobmeter {
namespace {

std::string site_year_of(std::string_view month, const SiteTerms& site) {
  return first_month_of_period(month, 12, site.year_starts);
}

bool has_ever_shared(const std::string& payer, const Policy& policy) {
  const auto [first, last] = policy.grants_by_payer.equal_range(payer);
  return std::any_of(first, last,
                     [&](const auto& one) { return policy.grants[one.second].shared; });
}

}  // namespace

Ledger::Ledger(const Policy& policy, const PayerNames& payers, std::vector<DayUse> use,
               std::string_view last_date, const LedgerState& start)
    : policy_(policy), use_(std::move(use)) {
  const std::string first_date = start.month.empty() ? "" : month_after(start.month) + "-01";
  if (!use_.empty()) last_date = std::max<std::string_view>(last_date, use_.back().date);
  for (const std::string& payer : payers) {
    for (const Grant* grant : policy.grants_of(payer)) lay_out(*grant, first_date, last_date);
  }
  std::erase_if(events_, [&](const Event& event) { return event.date < first_date; });
  std::ranges::stable_sort(events_, {}, [](const Event& event) {
    return std::tuple(std::string_view(event.date), event.kind,
                      event.entry != nullptr ? event.entry->decision_id : 0);
  });
  restore(start);
}

Ledger Ledger::trial() const {
  Ledger copy(policy_);
  copy.allocations_ = allocations_;
  copy.by_holder_ = by_holder_;
  copy.has_shared_grant_ = has_shared_grant_;
  copy.towards_tiers_ = towards_tiers_;
  return copy;
}

void Ledger::lay_out(const Grant& grant, const std::string& first_date,
                     std::string_view last_date) {
  const std::string opening = opening_day(grant, policy_.site);
  has_shared_grant_ = has_shared_grant_ || grant.shared;
  for (Allocation& one : allocations_of(grant, policy_.site, first_date, last_date)) {
    const std::size_t place = allocations_.size();
    events_.push_back({one.from, Event::kBegin, place});
    if (grant.used_before > Cost() && one.from <= opening && is_by(opening, one.period_end))
      events_.push_back({opening, Event::kOpeningBalance, place});
    for (const GrantEntry* entry : one.entries)
      events_.push_back({entry->date, Event::kEntry, place, entry});
    by_holder_.emplace(grant.payer, place);
    allocations_.push_back(std::move(one));
  }
}

void Ledger::restore(const LedgerState& state) {
  for (const KeptDraw& kept : state.draws) {
    const Grant* grant = policy_.grant(kept.grant_id);
    if (grant == nullptr) {
      towards_tiers_[{kept.payer, kept.period, kept.unit}] = kept.drawn.invoiced;
      continue;
    }
    for (auto [at, end] = by_holder_.equal_range(grant->payer); at != end; ++at) {
      Allocation& one = allocations_[at->second];
      if (one.grant == grant && one.from == kept.period) book(one, kept.payer, kept.drawn);
    }
  }
}

LedgerState Ledger::state_after(const std::string& month) const {
  LedgerState state{month};
  const std::string next = month_after(month);
  for (const Allocation& one : allocations_) {
    if (!is_by(next, one.until())) continue;
    for (const auto& [payer, drawn] : one.drawn_by_payer)
      state.draws.push_back({payer, one.grant->id, one.from, one.grant->unit, drawn});
  }
  const std::string next_year = site_year_of(next, policy_.site);
  for (const auto& [key, amount] : towards_tiers_) {
    const auto& [payer, year, unit] = key;
    if (year == next_year) state.draws.push_back({payer, 0, year, unit, {.invoiced = amount}});
  }
  return state;
}

void Ledger::open_day(std::string_view date) {
  while (true) {
    const std::string_view use_date = next_use_ < use_.size() ? use_[next_use_].date : kLastDate;
    if (next_event_ < events_.size() && events_[next_event_].date <= std::min(date, use_date)) {
      apply(events_[next_event_++]);
    } else if (use_date < date) {
      run_through(use_date);
    } else {
      return;
    }
  }
}

void Ledger::run_through(std::string_view date) {
  open_day(date);
  const std::size_t first = next_use_;
  while (next_use_ < use_.size() && use_[next_use_].date == date) ++next_use_;
  draw(std::span(use_).subspan(first, next_use_ - first));
}

void Ledger::apply(const Event& event) {
  Allocation& allocation = allocations_[event.allocation];
  if (event.kind == Event::kOpeningBalance) {
    open_balance(*allocation.grant, event.date);
  } else if (event.kind == Event::kBegin || event.entry->amount > Cost()) {
    set_overuse_aside(allocation, event.date);
  } else if (event.entry->amount < Cost()) {
    take_units(allocation, *event.entry);
  }
}

// The oldest period that is carried goes first, and the newest takes any overuse.
void Ledger::open_balance(const Grant& grant, const std::string& date) {
  std::vector<Allocation*> periods = in_force(grant.payer, grant.unit, date, grant.shared);
  std::erase_if(periods, [&](const Allocation* one) { return one->grant != &grant; });
  Cost rest = grant.used_before;
  for (Allocation* one : periods) {
    const Cost part =
        one == periods.back() ? rest : std::min(rest, std::max(one->unused(date), Cost()));
    book(*one, grant.payer, {.unbilled = part});
    rest -= part;
  }
}

// A late log can leave less than the entry takes. The grant has then covered use with units that it
// gave away. So that nobody gets them free, that much use is drawn again, on the entry's day.
void Ledger::take_units(Allocation& allocation, const GrantEntry& entry) {
  const Grant& grant = *allocation.grant;
  Cost missing = -allocation.unused(entry.date);
  for (const GrantEntry* other : allocation.entries) {
    if (other->date == entry.date && other->decision_id > entry.decision_id)
      missing += other->amount;
  }
  missing = std::min(missing, -entry.amount);
  if (missing <= Cost()) return;
  shortfalls_[entry.decision_id] = missing;
  DayUse again{entry.date, grant.payer, grant.unit,
               std::string(policy_.payers.class_on(grant.payer, entry.date)),
               std::min(missing, allocation.drawn.covered)};
  if (again.amount <= Cost() ||
      !is_invoiced(grant.unit, again.payer_class, month_of(entry.date), policy_))
    return;
  book(allocation, grant.payer, {.covered = -again.amount});
  settlements_[month_of(entry.date)][grant.payer].covered[{grant.unit, grant.id}] -= again.amount;
  draw({&again, 1});
}

// Overuse that was invoiced is paid for, and so must not take up units that come later.
void Ledger::set_overuse_aside(const Allocation& fresh, const std::string& date) {
  if (!sets_overuse_aside_) return;
  const Grant& grant = *fresh.grant;
  const auto set_aside_in = [&](Allocation& one) {
    if (one.drawn.invoiced == Cost() || one.grant->unit != grant.unit) return;
    for (const auto& [payer, drawn] : one.drawn_by_payer) {
      if (drawn.invoiced == Cost()) continue;
      if (one.grant->payer == grant.payer || payer == grant.payer ||
          (grant.shared && policy_.payers.is_at_or_below(payer, grant.payer, date)))
        book(one, payer, {.invoiced = -drawn.invoiced, .invoiced_earlier = drawn.invoiced});
    }
  };
  PayerNames holders =
      has_shared_grant_ ? policy_.payers.ever_above(grant.payer) : PayerNames{grant.payer};
  if (grant.shared) holders.merge(policy_.payers.ever_below(grant.payer));
  for (const std::string& holder : holders) {
    for (auto [at, end] = by_holder_.equal_range(holder); at != end; ++at)
      set_aside_in(allocations_[at->second]);
  }
}

void Ledger::draw(std::span<DayUse> day) {
  if (day.empty()) return;
  const std::string& date = day.front().date;
  const std::string& currency = policy_.currency.code;
  std::vector<Claim> claims;
  for (DayUse& use : day) {
    use.money = use.amount;
    if (use.unit != currency) claims.push_back({&use, use.unit, use.amount});
  }
  cover(claims, date);
  for (const Claim& claim : claims) claim.use->money = put_price_on(*claim.use, claim.rest);
  claims.clear();
  for (DayUse& use : day) claims.push_back({&use, currency, use.money});
  cover(claims, date);
}

// In the order in which they are drawn on.
std::vector<Allocation*> Ledger::in_force(std::string_view holder, std::string_view unit,
                                          std::string_view date, bool shared) {
  if (month_.empty() || !date.starts_with(month_)) {
    month_ = month_of(date);
    of_month_.clear();
    for (const auto& [payer, place] : by_holder_) {
      const Allocation& one = allocations_[place];
      if (one.from.compare(0, month_.size(), month_) <= 0 && is_by(month_, one.until()))
        of_month_.emplace_hint(of_month_.end(), payer, place);
    }
  }
  std::vector<Allocation*> found;
  for (auto [at, end] = of_month_.equal_range(holder); at != end; ++at) {
    Allocation& one = allocations_[at->second];
    if (one.grant->shared == shared && one.grant->unit == unit && one.covers(date))
      found.push_back(&one);
  }
  std::ranges::sort(found, [&](const Allocation* one, const Allocation* other) {
    return is_drawn_before(*one, *other, date);
  });
  return found;
}

// A payer's own grants go first, and then the shared ones, from the nearest payer upwards. What
// they all leave uncovered overdraws the last of them.
void Ledger::cover(std::vector<Claim>& claims, const std::string& date) {
  // By the holder's depth below the top, deepest first; by holder; and by unit.
  std::map<std::tuple<std::ptrdiff_t, std::string, std::string_view>, std::vector<Claim*>> pools;
  for (Claim& claim : claims) {
    const std::string& payer = claim.use->payer;
    Claim* const alone = &claim;
    for (Allocation* own : in_force(payer, claim.unit, date, false))
      share_out(*own, {&alone, 1}, date);
    if (!has_shared_grant_ || claim.rest == Cost()) continue;
    const std::vector<std::string> line = policy_.payers.line_on(payer, date);
    for (auto holder = line.begin(); holder != line.end(); ++holder)
      pools[{holder - line.end(), *holder, claim.unit}].push_back(&claim);
  }
  for (const auto& [key, claimants] : pools) {
    for (Allocation* pool : in_force(std::get<1>(key), std::get<2>(key), date, true))
      share_out(*pool, claimants, date);
  }
  for (const Claim& claim : claims) {
    if (claim.last == nullptr || claim.rest == Cost()) continue;
    book(*claim.last, claim.use->payer,
         is_invoiced(claim.unit, claim.use->payer_class, month_, policy_)
             ? Drawn{.invoiced = claim.rest}
             : Drawn{.unbilled = claim.rest});
  }
}

// If it cannot cover all, each claim gets a part in proportion to its size.
void Ledger::share_out(Allocation& allocation, std::span<Claim* const> claims,
                       const std::string& date) {
  Cost wanted;
  for (const Claim* claim : claims) wanted += claim->rest;
  Cost given = std::min(wanted, std::max(allocation.unused(date), Cost()));
  for (Claim* claim : claims) {
    claim->last = &allocation;
    if (given == Cost()) continue;
    // The bounds keep rounding from leaving anything over.
    const Cost part = std::clamp(share_of(given, claim->rest, wanted),
                                 given - (wanted - claim->rest), std::min(given, claim->rest));
    wanted -= claim->rest;
    if (part == Cost()) continue;
    given -= part;
    claim->rest -= part;
    const std::string& payer = claim->use->payer;
    book(allocation, payer, {.covered = part});
    settlements_[month_][payer].covered[{allocation.grant->unit, allocation.grant->id}] += part;
  }
}

void Ledger::book(Allocation& allocation, const std::string& payer, const Drawn& drawn) {
  allocation.drawn += drawn;
  allocation.drawn_by_payer[payer] += drawn;
}

Cost Ledger::put_price_on(const DayUse& use, Cost amount) {
  if (amount == Cost() || !is_invoiced(use.unit, use.payer_class, month_, policy_)) return {};
  Cost& so_far = towards_tiers_[{use.payer, site_year_of(month_, policy_.site), use.unit}];
  Cost money;
  while (amount > Cost()) {
    const UnitPrice* tier = price_at(so_far, use.unit, use.payer_class, month_, policy_);
    Cost step = amount;
    for (const UnitPrice& price : policy_.prices) {
      if (price.applies(use.unit, use.payer_class, month_) && price.above > so_far)
        step = std::min(step, price.above - so_far);
    }
    if (tier != nullptr) {
      settlements_[month_][use.payer].priced[tier->id] += step;
      money += cost_of(step, tier->price);
    }
    so_far += step;
    amount -= step;
  }
  return money;
}

std::vector<const Allocation*> Ledger::allocations_open_to(std::string_view payer,
                                                           std::string_view unit,
                                                           std::string_view date) const {
  std::vector<const Allocation*> found;
  for (const std::string& holder : policy_.payers.line_on(payer, date)) {
    const auto nearer = std::ssize(found);
    for (auto [at, end] = by_holder_.equal_range(holder); at != end; ++at) {
      const Allocation& one = allocations_[at->second];
      if (one.grant->unit == unit && (one.grant->shared || holder == payer)) found.push_back(&one);
    }
    std::sort(found.begin() + nearer, found.end(), [&](const auto* one, const auto* other) {
      return one->grant->shared != other->grant->shared ? other->grant->shared
                                                        : is_drawn_before(*one, *other, date);
    });
  }
  return found;
}

Cost Ledger::left(std::string_view payer, std::string_view unit, std::string_view date) const {
  Cost sum;
  for (const Allocation* one : allocations_open_to(payer, unit, date)) {
    if (one->covers(date)) sum += counted_for(payer, *one, date).left();
  }
  return sum;
}

bool is_invoiced(std::string_view unit, std::string_view payer_class, std::string_view month,
                 const Policy& policy) {
  return unit == policy.currency.code ||
         std::ranges::any_of(policy.prices, [&](const UnitPrice& price) {
           return price.applies(unit, payer_class, month);
         });
}

PayerNames family_of(const std::string& payer, const Policy& policy) {
  PayerNames family = {payer};
  PayerNames tried;
  for (std::vector<std::string> waiting = {payer}; !waiting.empty();) {
    const PayerNames above = policy.payers.ever_above(waiting.back());
    waiting.pop_back();
    for (const std::string& holder : above) {
      if (!tried.insert(holder).second || !has_ever_shared(holder, policy)) continue;
      for (const std::string& member : policy.payers.ever_below(holder)) {
        if (family.insert(member).second) waiting.push_back(member);
      }
    }
  }
  return family;
}

}  // namespace jobmeter
