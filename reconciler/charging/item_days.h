#pragma once

// Gathers all that is known of an item on a day, with the readings that are carried into it.

#include <optional>
#include <string>
#include <vector>

#include "reconciler/billing/item_charge.h"
#include "reconciler/store/database.h"

namespace jobmeter {

// The readings of the last day up to `date` that has any. In place of an unreliable one stands the
// owner's last that is not. One that is more than kMostCarriedDays old has no size.
std::vector<Reading> readings_in_force(const Database& database, const std::string& item,
                                       const std::string& date);

class ItemDays {
 public:
  // No day before `first_date` will be asked for.
  ItemDays(const Database& database, const Policy& policy, std::string first_date);

  // Calculated afresh.
  std::vector<ItemCharge> charges_on(const std::string& item, const std::string& date);

 private:
  void add_readings(ItemDay& day) const;
  void add_reservations(ItemDay& day);

  const Database& database_;
  const Policy& policy_;
  const std::string first_date_;
  const std::int64_t until_;
  std::optional<ReservedDays> reserved_;
};

}  // namespace jobmeter
