#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "reconciler/billing/billable_run.h"
#include "reconciler/billing/money.h"
#include "reconciler/model/calendar.h"
#include "reconciler/model/threads.h"

namespace jobmeter {

// Reports spread a run over the days that it lasted, up to three years.
inline constexpr std::int64_t kLongestSpreadRunS = kDayS * 3 * 366;

// What reports need to know of a run.
struct ReportedRun : BillableRun {
  std::string_view job_name;
  EndedBy ended_by = EndedBy::kEnd;
  Diagnosis diagnosis = Diagnosis::kOk;
  bool launch_failed = false;
  std::optional<std::int64_t> wait_s;  // From when it could first have run.
  std::optional<std::int64_t> estimate_low_s;
  std::optional<std::int64_t> estimate_high_s;
  std::optional<std::int64_t> occupied_core_s;  // Of whole nodes, if it was exclusive.
  std::optional<std::int64_t> gpu_busy_s;
  std::optional<std::int64_t> peak_memory_bytes;
  Evidence peak_memory_source = Evidence::kUnknown;
  // What would have been enough. Only if that is sure, and far less than it held.
  std::optional<std::int64_t> needed_memory_bytes;
  std::string_view energy_scope;
  std::optional<double> co2e_g;
  std::string_view payer;
  // A payer without a parent stands for itself in these two.
  std::string_view parent_payer;
  std::string_view top_payer;
  bool billed = false;       // In any unit.
  std::optional<Cost> cost;  // Empty unless it is billed in the unit that is reported.

  // The CPU time that counts as full use of `core_s` or `held_core_s`.
  std::int64_t usable_s(std::int64_t occupied_s) const {
    return usable_core_s(occupied_s, threads_per_core, walltime_s, cput_s.value_or(0));
  }
};

}  // namespace jobmeter
