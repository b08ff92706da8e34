#pragma once

// What an administrator has decided. Decisions are kept for good; one may be revoked.

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "reconciler/billing/dates.h"
#include "reconciler/billing/money.h"
#include "reconciler/model/names.h"

namespace jobmeter {

enum class DecisionKind : std::uint8_t {
  kAccept,
  kWaive,
  kWaiveAdjustment,
  kCredit,
  kClose,
  kAcceptUpgrade,
  kReassign,
  kFee,
  kAdjust,  // These three are entries on a grant.
  kTransfer,
  kExtend
};
inline constexpr std::array kDecisionKindNames = {
    "accept",   "waive", "waive_adjustment", "credit",   "close", "accept_upgrade",
    "reassign", "fee",   "adjust",           "transfer", "extend"};
template <>
inline constexpr Names kNames<DecisionKind> = kDecisionKindNames;

// Who did something, and when.
struct Signature {
  std::string name;
  std::int64_t time = 0;
};

struct Decision {
  std::int64_t id = 0;
  DecisionKind kind = DecisionKind::kAccept;
  std::string payer;  // Who is credited, charged or excused, or is to pay for the runs.
  std::string month;  // The one that is credited, closed, or whose adjustment is waived.
  std::int64_t amount_minor =
      0;  // Of a credit or fee, or all that is waived of that month's adjustments.
  std::string reason;
  Signature made;
  bool revoked = false;
  std::optional<Percent> percent;  // Of a waiver of only a part.
  std::string item;                // What a fee is for, or whose use is waived.
  std::string refund_month;  // Whose invoice takes back a fee that was revoked after its closing.
  Validity days;             // Those on which an item's use is waived.
  std::string reservation;   // The only one that is waived, or empty.

  bool waives_item() const { return kind == DecisionKind::kWaive && !item.empty(); }
  bool is_entry() const { return kind >= DecisionKind::kAdjust; }
};

// A run that was accepted, waived or reassigned.
struct DecidedRun {
  std::int64_t decision_id = 0;
  std::string run_key;
  std::string cluster;
  std::int64_t middle_time = 0;  // Finds the run again if better evidence changes its key.
};

}  // namespace jobmeter
