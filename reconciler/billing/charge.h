#pragma once

// What one run is charged: a pure function of the run and the policy.

#include <array>
#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "reconciler/billing/billable_run.h"
#include "reconciler/billing/decision.h"
#include "reconciler/billing/money.h"
#include "reconciler/billing/node_sizes.h"
#include "reconciler/billing/payers.h"
#include "reconciler/billing/rate.h"
#include "reconciler/model/names.h"

namespace jobmeter {

// All that an administrator has laid down.
struct Policy {
  Currency currency;
  std::vector<Rate> rates;  // Removed ones too, in the order of their ids.
  Payers payers;
  NodeSizes node_sizes;
  std::map<std::int64_t, Decision> decisions;                        // By id; revoked ones too.
  std::multimap<std::string, DecidedRun, std::less<>> decided_runs;  // By job number.

  const Rate* rate(std::int64_t id) const;
  bool has_whole_node_rate() const;
};

// These numbers are stored. The view `charges` gives them names.
enum class ChargeStatus : std::uint8_t { kBilled, kUnpriced, kHeld, kUnfinished, kWaived };
inline constexpr std::array kChargeStatusNames = {"billed", "unpriced", "held", "unfinished",
                                                  "waived"};
template <>
inline constexpr Names kNames<ChargeStatus> = kChargeStatusNames;

// So are these bits. The four below them say that the quantity of that item is unknown.
enum ChargeFlag : std::uint32_t {
  kNotMember = 16,
  kWholeNode = 32,
  kNodeSizeUnknown = 64,
  kEstimateNotBilled = 128,
};

// All of a charge but its quantities. Runs with the same terms are added up.
struct Terms {
  std::string payer;
  std::int64_t rate_id = 0;    // 0 for none.
  std::int64_t waiver_id = 0;  // The decision that waived the run, or 0.
  ChargeStatus status = ChargeStatus::kUnpriced;
  Evidence cput_source = Evidence::kUnknown;
  Evidence energy_source = Evidence::kUnknown;
  std::uint32_t flags = 0;

  bool has(ChargeFlag flag) const { return (flags & flag) != 0; }
  bool knows(Item item) const { return (flags & (1U << item)) == 0; }
  auto operator<=>(const Terms&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm.
};

struct Quantities {
  std::int64_t runs = 0;
  PerItem<std::int64_t> counts{};        // Seconds or joules; 0 where the terms say unknown.
  std::int64_t unbilled_estimate_s = 0;  // Estimated CPU time beyond the count.

  Quantities& operator+=(const Quantities& other);
  bool operator==(const Quantities&) const = default;
};

// Of one run, or the sum of several.
struct Charge {
  Terms terms;
  Quantities quantities;
  bool operator==(const Charge&) const = default;
};

Charge charge_for(const BillableRun& run, const Policy& policy);

// Empty unless the charge is billed and its rate has a price for the item.
std::optional<Price> price_in(const Terms& terms, Item item, const Policy& policy);

// Empty unless some item is both priced and known.
std::optional<Cost> cost_of(const Charge& charge, const Policy& policy);

// Whether it is billed, but lacks a quantity or a node's size that its rate has a price for.
bool is_partly_unpriced(const Terms& terms, const Policy& policy);

// Whether the same payer owes the same for each item, or nothing for the same reason.
bool bills_alike(const Charge& one, const Charge& other, const Policy& policy);

// "not_member,whole_node"
std::string flag_names(const Terms& terms);

// A run as an invoice has it. An adjustment reverses what was billed, and bills the run anew.
struct InvoicedRun {
  std::string run_key;
  std::string month;  // In which it ended.
  std::int64_t end_time = 0;
  bool reversed = false;
  std::string user;
  Charge charge;
  std::string file;
  std::int64_t line = 0;
};

}  // namespace jobmeter
