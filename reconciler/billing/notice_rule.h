#pragma once

// When a site wants people to be told, for one kind of notice.

#include <array>
#include <cstdint>
#include <optional>
#include <set>
#include <string>

#include "reconciler/billing/decision.h"
#include "reconciler/billing/money.h"
#include "reconciler/model/names.h"

namespace jobmeter {

enum class NoticeKind : std::uint8_t {
  kLowBalance,
  kExpiring,
  kInvoice,
  kWaste,
  kIdleGpus,
  kHealth
};
inline constexpr std::array kNoticeKindNames = {"low_balance", "expiring",  "invoice",
                                                "waste",       "idle_gpus", "health"};
template <>
inline constexpr Names kNames<NoticeKind> = kNoticeKindNames;

struct NoticeRule {
  NoticeKind kind = NoticeKind::kHealth;
  bool is_trial = false;  // Its notices go to the administrators alone.
  Percent below{10'000};
  std::int64_t days = 30;
  std::int64_t minutes = 60;
  // A user's waste in a week is judged by its cost if `above` is set and the cost is known.
  std::optional<Cost> above;
  std::int64_t core_hours = 100;
  std::string from_month;   // The first whose invoices are sent.
  std::int64_t most = 200;  // In any 24 hours.
  std::string opening;      // These two may have several lines.
  std::string closing;
  std::set<std::string> exempt_users;
  Signature set;
};

}  // namespace jobmeter
