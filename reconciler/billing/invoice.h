#pragma once

// A month's invoices: a pure function of its charges, the policy and what was billed before.

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "reconciler/billing/charge.h"
#include "reconciler/billing/item_charge.h"
#include "reconciler/billing/ledger.h"
#include "reconciler/model/names.h"

namespace jobmeter {

// Lines of the kinds up to kCredit add up to the total. The others only explain.
enum class LineKind : std::uint8_t {
  kUsage,
  kPrepaid,
  kFee,
  kAdjustment,
  kWaivedAdjustment,
  kCredit,
  kUsed,
  kCovered,
  kItem,
  kEvidence,
  kLeftOut,
  kRemark,
};
inline constexpr std::array kLineKindNames = {
    "usage", "prepaid", "fee",  "adjustment", "waived_adjustment", "credit",
    "used",  "covered", "item", "evidence",   "left_out",          "remark"};
template <>
inline constexpr Names kNames<LineKind> = kLineKindNames;

struct InvoiceLine {
  LineKind kind = LineKind::kUsage;
  std::string for_month;  // Earlier than the invoice's own, in an adjustment.
  std::string topic;  // The source of evidence, the item of a fee, or why something was left out.
  std::string description;
  std::optional<std::int64_t> rate_id;
  std::optional<std::int64_t> runs;
  std::optional<Measure> measure;
  std::optional<std::int64_t> count;  // Seconds or joules.
  std::optional<Price> price;
  std::optional<std::int64_t> amount_minor;
  std::string unit;  // With the quantity, in place of a measure and its count.
  std::optional<Cost> quantity;
  std::optional<std::int64_t> price_id;
  std::optional<std::int64_t> waiver_id;  // Of a part of these runs' charges.
  std::string cause;               // Of an adjustment. Closed ones may have several: "rate,rule".
  std::int64_t settled_minor = 0;  // See settled_minor().
  std::string item;                // Empty in a line about runs.
  std::optional<std::int64_t> read_days;
  std::optional<std::int64_t> carried_days;

  bool operator==(const InvoiceLine&) const = default;
};

struct Invoice {
  std::string month;
  std::string payer;
  std::vector<InvoiceLine> lines;  // In the order of their kinds, and numbered from 1.
  std::int64_t total_minor = 0;    // Before tax.
  std::int64_t runs_partly_unpriced = 0;
  std::optional<std::int64_t> number;  // Given when the month is closed.
  std::string reference;               // The number, after the site's prefix.
  std::string issuer;
  std::string address;
  std::string cost_centres;  // As parse_cost_centres() takes them.
  std::string tax_name;
  std::optional<Percent> tax;
  std::int64_t tax_minor = 0;
  std::string order_number;
  std::string billing_email;
  std::string payment_terms;
  std::optional<std::int64_t> due_days;

  std::int64_t due_minor() const { return checked_sum(total_minor, tax_minor); }

  bool operator==(const Invoice&) const = default;
};

// The tax on the invoice's total, rounded once.
std::int64_t tax_on(const Invoice& invoice, const Currency& currency);

// False if it has neither an amount of money nor any use in another unit.
bool has_anything_on_it(const Invoice& invoice);

// What one cause has changed in a closed month's bill.
struct AdjustmentPart {
  std::int64_t runs = 0;
  std::vector<std::string> first_jobs;
  std::map<std::string, std::int64_t> item_days;  // How many days of each item.
  std::vector<DayUse> use;         // What all these are charged now, less what they were.
  std::int64_t settled_minor = 0;  // See settled_minor().

  void add_use(const std::string& date, const Charge& charge, bool reversed, const Policy& policy);
};

// Where one payer stands with one closed month.
struct ClosedAccount {
  std::string month;
  std::string payer;
  std::int64_t billed_minor = 0;  // Usage and adjustments, on closed invoices.
  std::int64_t waived_minor = 0;  // What those invoices took off again.
  std::vector<Charge> fresh;      // The month's charges as they are now.
  std::vector<Charge> rebilled;   // Those of `fresh` that differ from what was billed.
  std::vector<ItemCharge> rebilled_items;
  std::int64_t changes = 0;  // Runs and items' days that are rebilled, or only reversed.
  std::map<std::string, AdjustmentPart> parts;  // By cause.
  Settlement settlement;                        // As it is now.
  std::int64_t settled_minor = 0;               // As it was billed.
};

// By month and payer.
using ClosedAccounts = std::map<std::pair<std::string, std::string>, ClosedAccount>;

// What is to be billed for a closed month, and how much of that is waived.
struct Adjustment {
  std::int64_t amount_minor = 0;
  std::int64_t waived_minor = 0;
};
Adjustment adjustment_of(const ClosedAccount& account, const Policy& policy);

// What a month's invoices are made from.
struct MonthCharges {
  std::string month;
  std::int64_t last_moment = 0;  // The payers' details are taken as they are then.
  std::vector<Charge> charges;
  std::vector<ItemCharge> items;
  std::map<std::string, Settlement> settlements;  // By payer.
  // These two are only for the first open month. The lines, by payer, are for the closed months
  // before those of `closed`.
  std::map<std::string, std::vector<InvoiceLine>> earlier_adjustments;
  std::vector<ClosedAccount> closed;
};

// One per payer, in the order of their names.
std::vector<Invoice> make_invoices(const MonthCharges& month, const Policy& policy);

}  // namespace jobmeter
