// What reports need to know of a run.
#pragma once

#include "reconciler/billing/billable_run.h"

namespace jobmeter {

struct ReportedRun : BillableRun {
  std::int64_t cluster_id = 0;
  std::int64_t program_id = 0;  // 0 if it is not known.
  std::string_view job_name;
  EndedBy ended_by = EndedBy::kEnd;
  std::optional<std::int64_t> wait_s;  // From when it could first have run.
  std::optional<std::int64_t> estimate_low_s;
  std::optional<std::int64_t> estimate_high_s;
  std::optional<std::int64_t> peak_memory_bytes;
  std::string_view energy_scope;
  std::optional<double> co2e_g;
};

}  // namespace jobmeter
