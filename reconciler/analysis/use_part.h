// What reports add up: one run, or the stored sum of runs that no report tells apart.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "reconciler/analysis/usage.h"
#include "reconciler/analysis/waste.h"
#include "reconciler/billing/charge.h"

namespace jobmeter {

// All that reports choose and group runs by. What can change without a run being priced again is
// left out: the names of its cluster and application, and its payer's parents and labels.
struct UseKey {
  std::string_view user;
  std::string_view payer;
  std::int64_t start_time = 0;  // In a sum, that day's start. Rules go by whole days.
  std::int64_t cluster_id = 0;
  std::int64_t program_id = 0;
  std::string_view group;
  std::string_view account;
  std::string_view queue;
  std::string_view qos;
  std::string_view charged_class;  // As in Terms.
  std::optional<Outcome> outcome;
  Diagnosis diagnosis = Diagnosis::kOk;
  EndedBy ended_by = EndedBy::kEnd;

  auto operator<=>(const UseKey&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm.
};

struct UnitAmount {
  std::string_view unit;
  Cost charged;
  Cost idle;  // The part that paid for waste.
};

// Runs are classed by tenths of efficiency, and by whether their CPU time is measured, logged or
// estimated.
inline constexpr std::size_t kEfficiencySteps = 10;
inline constexpr std::size_t kCpuSources = 3;

struct CoreTimeOfClass {
  std::size_t place = 0;  // Its tenth times kCpuSources, plus its source.
  double core_s = 0;
};

struct Wait {
  std::size_t size_class = 0;
  std::int64_t seconds = 0;

  bool operator==(const Wait&) const = default;
};

struct UsePart : UseKey {
  Period spread;  // Its use is spread evenly over this. If it is empty, all counts at the end.
  std::int64_t end_time = 0;
  Usage usage;
  std::vector<UnitAmount> amounts;
  std::vector<CoreTimeOfClass> by_efficiency;
  std::vector<Wait> waits;
  double worst_waste = 0;  // The largest weight_of_waste() of a run.

  // Whoever reads parts for a report fills in these two, and the costs in `usage`.
  std::string_view cluster;
  std::string_view application;
  // A part has either its run and that run's waste, or the row that has its sum.
  const ReportedRun* run = nullptr;
  std::optional<Waste> waste;
  std::int64_t sum_id = 0;
};

// Makes `part` that of one run. It refers to the first three arguments.
void set_to_run(UsePart& part, const ReportedRun& run, const Charge& charge, const Policy& policy,
                const WasteRule& rule = {});

}  // namespace jobmeter
