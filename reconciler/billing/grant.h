#pragma once

// A grant gives a payer units. A price turns the units that no grant covers into money.

#include <cstdint>
#include <optional>
#include <string>

#include "reconciler/billing/dates.h"
#include "reconciler/billing/money.h"

namespace jobmeter {

struct Grant {
  std::int64_t id = 0;
  std::string payer;
  std::string unit;
  Cost amount;
  Validity validity;
  bool monthly = false;                    // The amount is given afresh in each month.
  bool hard = false;                       // It stops jobs even where use beyond it is invoiced.
  std::optional<Cost> overdraft = Cost();  // Empty if it is unlimited.
  std::string note;
  bool removed = false;

  bool operator==(const Grant&) const = default;
};

// A stored price never changes, as closed invoices cite it.
struct UnitPrice {
  std::int64_t id = 0;
  std::string from_month;
  std::string unit;
  std::string payer_class;  // Empty for all.
  Cost above;  // The price is for the units invoiced to a payer beyond this in the site's year.
  Price price;
  bool removed = false;

  bool operator==(const UnitPrice&) const = default;
};

// "grant 3: 50000 SU for physics, from 2027-01-01 to 2027-12-31"
std::string describe(const Grant& grant);
// "price 2: class industry, above 1000 SU a year, from 2027-01"
std::string describe(const UnitPrice& price);

}  // namespace jobmeter
