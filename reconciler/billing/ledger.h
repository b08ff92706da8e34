#pragma once

// One payer's use, drawn day by day on its grants, with the rest priced.

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "reconciler/billing/policy.h"

namespace jobmeter {

// What a payer's runs that ended on one day were charged in one unit.
struct DayUse {
  std::string date;
  std::string unit;
  std::string payer_class;
  Cost amount;
};

// A grant, or one month of it.
struct Allocation {
  const Grant* grant = nullptr;
  std::string from;
  std::string until;  // Empty if it never expires.
  Cost used;

  Cost remaining() const { return grant->amount - used; }
  bool covers(std::string_view date) const {
    return from <= date && (until.empty() || date <= until);
  }
};

// How much of a payer's use in one month grants covered, and how much was priced. Any other use has
// neither grant nor price.
struct Settlement {
  std::map<std::pair<std::string, std::int64_t>, Cost> covered;  // By unit and grant.
  std::map<std::int64_t, Cost> priced;                           // Units, by price.
};
using Settlements =
    std::map<std::string, std::map<std::string, Settlement>>;  // By month and payer.

class Ledger {
 public:
  // Monthly grants without an end are laid out through the month of `last_date`.
  Ledger(const Policy& policy, const Calendar& calendar, std::string_view payer,
         std::string_view last_date);

  // Takes the days in order. Returns the money that the use comes to, before any prepayment.
  Cost draw(const DayUse& use);

  // In the order in which they are drawn on.
  const std::vector<Allocation>& allocations() const { return allocations_; }
  const std::map<std::string, Settlement>& settlements() const {
    return settlements_;
  }  // By month.

 private:
  Cost draw_on_grants(const std::string& date, const std::string& unit, Cost amount);
  Cost put_price_on(const DayUse& use, Cost amount);

  const Policy& policy_;
  std::vector<Allocation> allocations_;
  std::string month_;
  std::vector<std::size_t> allocations_of_month_;
  std::map<std::string, Settlement> settlements_;
  std::map<std::pair<std::int64_t, std::string>, Cost> invoiced_;  // By the site's year, and unit.
};

// Whether the unit is money, or has a price for that class in that month.
bool is_invoiced(std::string_view unit, std::string_view payer_class, std::string_view month,
                 const Policy& policy);

}  // namespace jobmeter
