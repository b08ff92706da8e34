#pragma once

// A grant gives a payer units. A price turns the units that no grant covers into money. A limit
// caps use, and pays for nothing.

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reconciler/billing/dates.h"
#include "reconciler/billing/money.h"

namespace jobmeter {

// How often a grant or a limit starts afresh. The numbers are months, and are stored.
enum class Recurrence : std::uint8_t { kOnce = 0, kMonthly = 1, kQuarterly = 3, kYearly = 12 };

struct RecurrenceName {
  Recurrence recurrence;
  const char* option;
  const char* period;
};
inline constexpr std::array<RecurrenceName, 3> kRecurrences = {
    {{Recurrence::kMonthly, "monthly", "month"},
     {Recurrence::kQuarterly, "quarterly", "quarter"},
     {Recurrence::kYearly, "yearly", "year"}}};

// " a month", or nothing.
std::string how_often(Recurrence recurrence);

// What a decision does to a grant, from the start of a day.
struct GrantEntry {
  std::int64_t decision_id = 0;
  std::string date;
  Cost amount;        // Negative if units are taken.
  std::string until;  // The new last day, if it is an extension.
  bool revoked = false;
};

// A grant as it was made.
struct GrantTerms {
  std::string payer;
  std::string unit;
  Cost amount;  // In each period, if it recurs.
  Validity validity;
  Recurrence recurrence = Recurrence::kOnce;
  int carry = 0;                           // For how many periods more a period's units last.
  bool shared = false;                     // With the payers below its own.
  bool hard = false;                       // It stops jobs even where use beyond it is invoiced.
  std::optional<Cost> overdraft = Cost();  // Empty if it is unlimited.
  Cost used_before;                        // Before jobmeter kept the books.
  std::string note;

  bool recurs() const { return recurrence != Recurrence::kOnce; }
  bool operator==(const GrantTerms&) const = default;
};

struct Grant : GrantTerms {
  std::int64_t id = 0;
  std::optional<std::int64_t> transfer_id;  // The decision that gave it.
  std::vector<GrantEntry> entries;          // By day, revoked ones too.
  bool removed = false;

  // The last day on which any of it can be used, with the extensions up to `date`. Empty if none.
  std::string last_day(std::string_view date) const;
};

inline constexpr int kMostCarry = 120;

// Throws std::invalid_argument if the terms contradict each other.
void check_terms(const GrantTerms& terms);

// Caps the use of a payer and of those below it, or one user's part of that use.
struct Limit {
  std::int64_t id = 0;
  std::string payer;
  std::string user;  // Empty for all.
  std::string unit;
  Cost amount;
  Validity validity;
  Recurrence recurrence = Recurrence::kOnce;
  bool removed = false;

  bool applies_to(std::string_view name) const { return user.empty() || user == name; }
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

  bool applies(std::string_view of_unit, std::string_view of_class, std::string_view month) const {
    return !removed && unit == of_unit && from_month <= month &&
           (payer_class.empty() || payer_class == of_class);
  }
  bool operator==(const UnitPrice&) const = default;
};

// "grant 3: 50000 SU for physics, from 2027-01-01 to 2027-12-31"
std::string describe(const Grant& grant);
// "limit 2: 1000 SU a month for lark in physics, from 2027-01-01"
std::string describe(const Limit& limit);
// "price 2: class industry, above 1000 SU a year, from 2027-01"
std::string describe(const UnitPrice& price);

}  // namespace jobmeter
