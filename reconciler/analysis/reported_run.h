#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "reconciler/billing/billable_run.h"
#include "reconciler/billing/money.h"
#include "reconciler/model/calendar.h"

namespace jobmeter {

// What reports need to know of a run.
struct ReportedRun : BillableRun {
  std::string_view job_id;
  std::string_view job_name;
  EndedBy ended_by = EndedBy::kEnd;
  std::optional<std::int64_t> wait_s;  // From when it could first have run.
  std::optional<std::int64_t> estimate_low_s;
  std::optional<std::int64_t> estimate_high_s;
  std::optional<std::int64_t> occupied_core_s;  // Of whole nodes, if it was exclusive.
  std::optional<std::int64_t> peak_memory_bytes;
  std::string_view energy_scope;
  std::string_view application;
  std::optional<double> co2e_g;
  std::string_view payer;
  // For a payer without a parent, both are the payer itself.
  std::string_view parent_payer;
  std::string_view top_payer;
  bool billed = false;       // In any unit.
  std::optional<Cost> cost;  // Empty unless it is billed in the unit that is reported.
};

}  // namespace jobmeter
