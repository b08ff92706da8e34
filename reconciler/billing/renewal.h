#pragma once

// Next year's grants, made from this year's.

#include <string>
#include <vector>

#include "reconciler/billing/policy.h"

namespace jobmeter {

struct Renewal {
  const Grant* old = nullptr;
  GrantTerms terms;
  std::string why_not;  // Empty if it is to be made.
};

// For each of `grants` that ends, as it was made, in the year that begins with `first_month`. The
// amount is multiplied by `factor`. Entries are not renewed.
std::vector<Renewal> renewals_of(const std::vector<const Grant*>& grants,
                                 const std::string& first_month, Price factor, const Policy& policy,
                                 const Calendar& calendar);

}  // namespace jobmeter
