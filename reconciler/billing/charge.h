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
#include "reconciler/billing/policy.h"
#include "reconciler/model/names.h"

namespace jobmeter {

// These numbers are stored. The view `charges` gives them names. A run that is
// kReserved ran in a reservation that is charged in its place.
enum class ChargeStatus : std::uint8_t {
  kBilled,
  kUnpriced,
  kHeld,
  kUnfinished,
  kWaived,
  kReserved
};
inline constexpr std::array kChargeStatusNames = {"billed",     "unpriced", "held",
                                                  "unfinished", "waived",   "reserved"};
template <>
inline constexpr Names kNames<ChargeStatus> = kChargeStatusNames;

// These bits are stored too. Bits 0 to 3 each say that the quantity of one Measure is unknown.
enum ChargeFlag : std::uint32_t {
  kNotMember = 16,
  kWholeNode = 32,
  kNodeSizeUnknown = 64,
  kEstimateNotBilled = 128,
  kFirstFormulaFailed = 256,  // The next bits are for the other formulas.
  kMayBeTooHigh = 65536,      // Its partial figures may include another job's work.
  // Because of kMayBeTooHigh, these parts are not billed until the run is accepted.
  kCpuAwaitsAcceptance = 131072,  // What goes beyond the logged CPU time.
  kEnergyAwaitsAcceptance = 262144,
  // An exclusive run that does not pay for whole nodes still wastes them. These stand in for
  // kWholeNode and kNodeSizeUnknown, so that its day is priced again when a node's size changes.
  kUnpaidWholeNode = 524288,
  kUnpaidNodeSizeUnknown = 1048576,
  // It ended before billing started. It is priced for reports, and is on no invoice and no grant.
  kBeforeBilling = 2097152,
  // These two are for items.
  kUnread = 4194304,  // There is no reading to go by.
  kShared = 8388608,  // Other payers have the rest of the reservation.
};

// All of a charge but its quantities. Runs with the same terms are added up.
struct Terms {
  std::string payer;
  std::int64_t rate_id = 0;    // 0 for none.
  std::int64_t waiver_id = 0;  // The decision that waived the run or a part of it, or 0.
  ChargeStatus status = ChargeStatus::kUnpriced;
  Evidence cput_source = Evidence::kUnknown;
  Evidence energy_source = Evidence::kUnknown;
  std::uint32_t flags = 0;
  std::string payer_class;  // Only under a rate with a formula.
  std::string faults;       // Why formulas failed: "SU: gpus is unknown".

  bool has(ChargeFlag flag) const { return (flags & flag) != 0; }
  bool is_on_invoice() const { return !has(kBeforeBilling); }
  const char* status_name() const { return is_on_invoice() ? name_of(status) : "before_billing"; }
  bool awaits_acceptance() const {
    return has(kCpuAwaitsAcceptance) || has(kEnergyAwaitsAcceptance);
  }
  bool bills_logged_cpu_only() const {
    return has(kEstimateNotBilled) || has(kCpuAwaitsAcceptance);
  }
  bool knows(Measure measure) const { return (flags & (1U << measure)) == 0; }
  bool knows(const RateCharge& charge) const {
    return charge.measure ? knows(*charge.measure)
                          : (flags & (kFirstFormulaFailed << charge.slot)) == 0;
  }
  auto operator<=>(const Terms&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm.
};

struct Quantities {
  std::int64_t runs = 0;
  PerMeasure<std::int64_t> counts{};          // Seconds or joules; 0 where the terms say unknown.
  std::int64_t unbilled_estimate_s = 0;       // Estimated or doubtful CPU time beyond the count.
  std::array<Cost, kMostFormulas> results{};  // Of the rate's formulas, before any waiver.

  Quantities& operator+=(const Quantities& other);
  bool operator==(const Quantities&) const = default;
};

// Of one run, or the sum of several.
struct Charge {
  Terms terms;
  Quantities quantities;
  bool operator==(const Charge&) const = default;
};

// `payer`, if given, replaces the payer that the rules and decisions would choose.
Charge charge_for(const BillableRun& run, const Policy& policy,
                  std::optional<std::string_view> payer = std::nullopt);

// Fills in the results of the rate's formulas, and what went wrong with them.
void work_out_formulas(Charge& charge, const Rate& rate, const FormulaInput& input);

// The decision of that kind that stands on a run, if any.
const Decision* decision_on(const BillableRun& run, DecisionKind kind, const Policy& policy);

// What a formula is given for a run with this charge.
FormulaInput formula_input(const BillableRun& run, const Charge& charge, const Policy& policy);

// Null unless the charge is billed.
const Rate* billed_rate(const Terms& terms, const Policy& policy);
std::optional<Percent> waived_part(const Terms& terms, const Policy& policy);

// What one of its rate's charges comes to, less any waived part. All pricing goes through this.
std::optional<Cost> amount_of(const RateCharge& part, const Charge& charge, const Policy& policy);

// By unit, money under the currency's code. Empty unless it is billed and some part is known.
std::map<std::string_view, Cost> amounts_of(const Charge& charge, const Policy& policy);
// The same as far as it is drawn on grants and invoiced.
std::map<std::string_view, Cost> amounts_due(const Charge& charge, const Policy& policy);
std::optional<Cost> amount_in(std::string_view unit, const Charge& charge, const Policy& policy);

// Whether the run is billed, but a formula failed, or a quantity or a node's size is unknown.
bool is_partly_unpriced(const Terms& terms, const Policy& policy);

// Whether the same payer owes the same for each part, or nothing for the same reason.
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
  std::vector<std::string> workings;
};

// Counts an exclusive run's whole nodes, as far as their sizes are known, whatever its rate.
std::optional<std::int64_t> core_s_occupied_by(const BillableRun& run, const Policy& policy);

}  // namespace jobmeter
