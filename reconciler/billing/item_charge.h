#pragma once

// What a day of an item is charged: a pure function of its facts and the policy.

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "reconciler/billing/charge.h"
#include "reconciler/billing/items.h"
#include "reconciler/billing/reservations.h"

namespace jobmeter {

// What lies behind a charge. Sizes are added up over the days.
struct ItemSums {
  std::int64_t read_days = 0;
  std::int64_t carried_days = 0;  // On which some owner's figure is an earlier day's.
  std::int64_t unread_days = 0;   // On which there is none, so that the size is unknown.
  std::int64_t quota_days = 0;    // On which every owner's quota is known.
  std::int64_t uses = 0;          // Amounts.
  std::int64_t core_s = 0;        // These two are of reservations.
  std::int64_t idle_core_s = 0;
  __int128 used_bytes = 0;
  __int128 quota_bytes = 0;
  Cost quantity;

  std::int64_t sized_days() const { return read_days + carried_days; }
  ItemSums& operator+=(const ItemSums& other);
  bool operator==(const ItemSums&) const = default;
};

// Of one payer and day, or the sum of a month's.
struct ItemCharge {
  std::string item;
  std::string date;  // Or the month.
  std::string name;  // Of a reservation.
  Charge charge;     // It counts no runs.
  ItemSums sums;

  const std::string& payer() const { return charge.terms.payer; }
  bool operator==(const ItemCharge&) const = default;
};

// All that is known of an item on one day.
struct ItemDay {
  std::string item;
  std::string date;
  Period time;
  // Each has the date on which it was read. One without a size has no reading that is recent
  // enough.
  std::vector<Reading> readings;
  // A stretch without readings is booked on its first day in each month. This is its length there.
  std::int64_t unread_days = 1;
  std::vector<Amount> amounts;
  std::vector<ReservedPart> reservations;
};

std::string_view payer_of(const Owner& owner, std::int64_t time, const Payers& payers);
// Several pay equal shares, and one may be there twice.
std::vector<std::string_view> payers_of(const Reservation& reservation, std::int64_t time,
                                        const Payers& payers);

// In the order of their payers.
std::vector<ItemCharge> charges_of(const ItemDay& day, const Policy& policy);

// Adds up the charges that differ only in their day.
class ItemMonth {
 public:
  void add(const ItemCharge& charge);
  std::vector<ItemCharge> sums() &&;  // In the order of their items and payers.

 private:
  std::map<std::tuple<std::string, Terms, std::string>, std::pair<Quantities, ItemSums>> sums_;
  std::string month_;
};

// The rates take no notice of what is behind a charge.
void append_charges(std::vector<Charge>& charges, std::span<const ItemCharge> items);

// Whether some of it has no price: for want of a rate or a reading, or as a formula failed.
bool is_unpriced(const ItemCharge& charge);

}  // namespace jobmeter
