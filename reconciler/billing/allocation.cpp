#include "reconciler/billing/allocation.h"

#include <algorithm>
#include <tuple>

namespace jobmeter {
namespace {

constexpr std::string_view kLastDayOfAnyRun = "2099-12-31";

// The earlier of two last days, of which the second may be empty.
std::string no_later_than(const std::string& day, const std::string& until) {
  return is_by(day, until) ? day : until;
}

}  // namespace

Drawn& Drawn::operator+=(const Drawn& other) {
  covered += other.covered;
  unbilled += other.unbilled;
  invoiced += other.invoiced;
  invoiced_earlier += other.invoiced_earlier;
  return *this;
}

Drawn Allocation::drawn_by(std::string_view payer) const {
  const auto found = drawn_by_payer.find(payer);
  return found == drawn_by_payer.end() ? Drawn() : found->second;
}

Cost Allocation::granted(std::string_view date) const {
  Cost sum = grant->amount;
  for (const GrantEntry* entry : entries) {
    if (entry->date <= date) sum += entry->amount;
  }
  return sum;
}

const std::string& Allocation::until(std::string_view date) const {
  const std::string* last = &first_until;
  for (const GrantEntry* entry : entries) {
    if (entry->date <= date && !is_by(entry->until, *last)) last = &entry->until;
  }
  return *last;
}

Cost Allocation::remaining() const {
  return unused() > Cost() ? unused() : unused() - drawn.invoiced - drawn.invoiced_earlier;
}

// The amount comes before the id, so that the order in which grants were entered changes nothing.
bool is_drawn_before(const Allocation& one, const Allocation& other, std::string_view date) {
  const auto rank = [&](const Allocation& allocation) {
    const std::string_view until = allocation.until(date);
    return std::tuple(until.empty(), until, std::string_view(allocation.from),
                      allocation.grant->amount, allocation.grant->id);
  };
  return rank(one) < rank(other);
}

Validity period_around(std::string_view date, Recurrence recurrence, const Validity& validity,
                       const SiteTerms& site) {
  if (recurrence == Recurrence::kOnce) return validity;
  const int months = static_cast<int>(recurrence);
  const std::string first = first_month_of_period(month_of(date), months, site.year_starts);
  return {std::max(validity.from, first + "-01"),
          no_later_than(last_day_of_month(months_later(first, months - 1)), validity.until)};
}

std::vector<Allocation> allocations_of(const Grant& grant, const SiteTerms& site,
                                       std::string_view first_date, std::string_view last_date) {
  const auto& [from, until, times] = grant.validity;
  std::string_view last_start = until.empty() ? last_date : until;
  if (until.empty() && !grant.entries.empty())
    last_start = std::max<std::string_view>(last_start, grant.entries.back().date);
  last_start = std::min(last_start, kLastDayOfAnyRun);

  std::vector<Allocation> allocations;
  auto entry = grant.entries.begin();
  std::string start = from;
  for (bool is_last = false; !is_last;) {
    const std::string end = period_around(start, grant.recurrence, grant.validity, site).until;
    is_last = !grant.recurs() || end >= last_start;
    Allocation one{&grant, start, end == until ? "" : end, end};
    if (grant.carry > 0 && end != until) {
      const int carried_months = grant.carry * static_cast<int>(grant.recurrence);
      one.first_until = no_later_than(last_day_of_month(months_later(end, carried_months)), until);
    }
    for (; entry != grant.entries.end() && (is_last || entry->date <= end); ++entry) {
      if (!entry->revoked) one.entries.push_back(&*entry);
    }
    if (is_by(first_date, one.until())) allocations.push_back(std::move(one));
    if (!is_last) start = day_after(end);
  }
  return allocations;
}

std::string opening_day(const Grant& grant, const SiteTerms& site) {
  const std::string& start = site.billing.from;
  return grant.recurs() && grant.validity.covers_day(start) ? start : grant.validity.from;
}

Counted counted_for(std::string_view payer, const Allocation& allocation, std::string_view date) {
  Counted whole{allocation.granted(date), allocation.drawn.counted(), allocation.grant->overdraft};
  // A period carries over what it leaves, and not what it overdrew.
  if (!is_by(date, allocation.period_end)) whole.used = std::min(whole.used, whole.granted);
  if (payer == allocation.grant->payer) return whole;

  const Drawn own = allocation.drawn_by(payer);
  const Cost left = std::max(whole.left(), -(own.unbilled + own.invoiced));
  Counted part{own.counted() + left, own.counted(), whole.overdraft};
  // What the others overdrew is gone from the overdraft.
  if (part.overdraft) part.overdraft = std::max(*part.overdraft + whole.left() - left, Cost());
  return part;
}

}  // namespace jobmeter
