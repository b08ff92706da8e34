#pragma once

// One period of a grant, with what was drawn on it.

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reconciler/billing/policy.h"

namespace jobmeter {

// Use, as it stands against one allocation.
struct Drawn {
  Cost covered;
  // Use that takes up the grant though the grant did not pay for it: the opening balance, and
  // overuse of a unit that has no price.
  Cost unbilled;
  Cost invoiced;          // Overuse that has a price.
  Cost invoiced_earlier;  // The same, from before the payer got new units. No balance counts it.

  Drawn& operator+=(const Drawn& other);
  // What a balance counts as used.
  Cost counted() const { return covered + unbilled + invoiced; }
  bool operator==(const Drawn&) const = default;
};

struct Allocation {
  const Grant* grant = nullptr;
  std::string from;
  std::string period_end;                  // The last day before the next period; empty if none.
  std::string first_until;                 // Its last day with carrying, but without extensions.
  std::vector<const GrantEntry*> entries;  // Those that stand, by day.
  Drawn drawn;
  std::map<std::string, Drawn, std::less<>> drawn_by_payer;

  Drawn drawn_by(std::string_view payer) const;
  // These two count the entries up to `date`. A last day is empty if there is none.
  Cost granted(std::string_view date = kLastDate) const;
  const std::string& until(std::string_view date = kLastDate) const;

  bool covers(std::string_view date) const { return from <= date && is_by(date, until(date)); }
  // What it can still cover on that day, if that is above zero.
  Cost unused(std::string_view date = kLastDate) const {
    return granted(date) - drawn.covered - drawn.unbilled;
  }
  // What is unused or, below zero, how far it is overdrawn.
  Cost remaining() const;
};

// Whether `one` is drawn on before `other` on that day: what expires first goes first.
bool is_drawn_before(const Allocation& one, const Allocation& other, std::string_view date);

// The days of the period around `date`, within `validity`.
Validity period_around(std::string_view date, Recurrence recurrence, const Validity& validity,
                       const SiteTerms& site);

// The grant's periods that can be used on `first_date` or later. If the grant has no end, they stop
// at `last_date`, or at its last entry.
std::vector<Allocation> allocations_of(const Grant& grant, const SiteTerms& site,
                                       std::string_view first_date, std::string_view last_date);

// The day on which the opening balance is drawn. That of a recurring grant belongs to the period in
// which billing starts.
std::string opening_day(const Grant& grant, const SiteTerms& site);

// An allocation as the balance of `payer` counts it, on a day that it covers. Of a grant that is
// shared from above, the payer sees its own use and what is left, and nothing of the others' use.
struct Counted {
  Cost granted;
  Cost used;
  std::optional<Cost> overdraft;  // Empty if it is unlimited.

  Cost left() const { return granted - used; }
};
Counted counted_for(std::string_view payer, const Allocation& allocation, std::string_view date);

}  // namespace jobmeter
