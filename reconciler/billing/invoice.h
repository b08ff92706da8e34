#pragma once

// A month's invoices: a pure function of its charges, the policy and what was billed before.

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "reconciler/billing/charge.h"
#include "reconciler/model/names.h"

namespace jobmeter {

// The first four carry an amount. The others explain.
enum class LineKind : std::uint8_t {
  kUsage,
  kAdjustment,
  kWaivedAdjustment,
  kCredit,
  kEvidence,
  kLeftOut,
  kRemark,
};
inline constexpr std::array kLineKindNames = {
    "usage", "adjustment", "waived_adjustment", "credit", "evidence", "left_out", "remark"};
template <>
inline constexpr Names kNames<LineKind> = kLineKindNames;

struct InvoiceLine {
  LineKind kind = LineKind::kUsage;
  std::string for_month;  // Earlier than the invoice's own, in an adjustment.
  std::string topic;      // The source of evidence, or why something was left out.
  std::string description;
  std::optional<std::int64_t> rate_id;
  std::optional<std::int64_t> runs;
  std::optional<Item> item;
  std::optional<std::int64_t> count;  // Seconds or joules.
  std::optional<Price> price;
  std::optional<std::int64_t> amount_minor;

  bool operator==(const InvoiceLine&) const = default;
};

struct Invoice {
  std::string month;
  std::string payer;
  std::vector<InvoiceLine> lines;  // In the order of their kinds, and numbered from 1.
  std::int64_t total_minor = 0;
  std::int64_t runs_partly_unpriced = 0;

  bool operator==(const Invoice&) const = default;
};

// Where one payer stands with one closed month.
struct ClosedAccount {
  std::string month;
  std::string payer;
  std::int64_t billed_minor = 0;  // Usage and adjustments, on closed invoices.
  std::int64_t waived_minor = 0;  // What those invoices took off again.
  std::vector<Charge> fresh;      // The month's charges as they are now.
  std::vector<Charge> rebilled;   // Those of them that differ from what was billed.
  std::int64_t changed_runs = 0;  // These, and runs that were only reversed.
  std::vector<std::string> first_changed_jobs;
};

// What is to be billed for a closed month, and how much of that is waived.
struct Adjustment {
  std::int64_t amount_minor = 0;
  std::int64_t waived_minor = 0;
};
Adjustment adjustment_of(const ClosedAccount& account, const Policy& policy);

// One per payer, in the order of their names. `closed` is empty except for the first open month.
std::vector<Invoice> make_invoices(const std::string& month, const std::vector<Charge>& charges,
                                   const std::vector<ClosedAccount>& closed, const Policy& policy);

}  // namespace jobmeter
