#pragma once

// What is derived for a run from its log records, its node records and the runs around it.

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "reconciler/model/calendar.h"
#include "reconciler/model/cluster.h"
#include "reconciler/model/run.h"
#include "reconciler/model/scheduler_words.h"
#include "schema/node_record.h"

namespace jobmeter {

// Raise it when the same facts would give other figures. Stored runs are then derived again.
inline constexpr int kDerivationVersion = 5;

// Where a figure came from. These numbers are stored.
enum class Evidence : std::uint8_t { kUnknown, kMeasured, kPartial, kLogged, kEstimated };
inline constexpr std::array kEvidenceNames = {"unknown", "measured", "partial", "logged",
                                              "estimated"};
template <>
inline constexpr Names kNames<Evidence> = kEvidenceNames;

struct RunEnergy {
  double joules = 0;
  Evidence source = Evidence::kUnknown;  // Never an estimate.
  std::string meter;  // "rapl", "rapl+nvml", "pbs", ...; several, with commas, if nodes differ.
  std::string scope;  // Meter scope: "node", "cpu_memory", "cpu_memory+gpu", ...; likewise.
  // "exclusive" (all that the meters counted), "shared" (an estimated part of it) or "unknown".
  std::string sharing;

  bool operator==(const RunEnergy&) const = default;
};

struct Estimate {
  std::int64_t cput_s = 0;
  std::int64_t low_s = 0;
  std::int64_t high_s = 0;
  std::string basis;
  std::int64_t basis_runs = 0;

  bool operator==(const Estimate&) const = default;
};

inline constexpr std::int64_t kLongestSpreadRunS = kDayS * 3 * 366;

// The seconds before a run's end over which reports spread its use evenly. With 0, all use counts
// at the end. A run of over three years gets 0: it has a wrong time, and would fill millions of
// days.
inline std::int64_t spread_s_of(std::int64_t start_time, std::int64_t end_time) {
  const std::int64_t elapsed_s = end_time - start_time;
  return elapsed_s > 0 && elapsed_s <= kLongestSpreadRunS ? elapsed_s : 0;
}

struct Figures {
  // The corrected figure. An estimated one is absent until its estimate is made.
  std::optional<std::int64_t> cput_s;
  Evidence cput_source = Evidence::kUnknown;
  std::uint32_t flags = 0;  // The RunFlags that node records raise.
  std::optional<RunEnergy> energy;
  std::optional<std::int64_t> measured_cput_s;
  std::optional<std::int64_t> ambiguous_cput_s;
  std::optional<std::int64_t> measured_node_count;
  std::optional<Estimate> estimate;
  // The sum of its nodes' peaks, or the logged figure.
  std::optional<std::int64_t> peak_memory_bytes;
  Evidence peak_memory_source = Evidence::kUnknown;
  // What it could have asked for: its fullest node's peak on every node. Only for a completed run
  // that shared its nodes, and whose peak is sure.
  std::optional<std::int64_t> needed_memory_bytes;
  // These two only if every GPU that it was given was watched.
  std::optional<std::int64_t> gpu_busy_s;
  std::optional<std::int64_t> peak_gpu_memory_bytes;
  std::optional<std::string> gpu_model;
  std::optional<std::string> program;  // The path of the one that used most.
  std::int64_t spread_s = 0;           // See spread_s_of().

  bool operator==(const Figures&) const = default;
};

struct StoredRun {
  std::int64_t id = 0;
  Run run;
  Figures figures;
};

// All that is known of a run.
struct CorrectedRun : Figures {
  bool may_hold_other_work() const { return (flags & kOtherWork) != 0; }

  Run run;
  std::string run_key;
  std::string cluster;
  std::string file;
  std::vector<NodeRecord> records;
  SchedulerWords words;
  bool is_running = false;  // Then its end is now, and its figures are the latest totals.
  std::optional<std::int64_t> threads_per_core;
  LogRules rules;
  std::optional<std::string> application;
  std::optional<std::int64_t> cpu_idle_s;  // These two as in the view `running`.
  std::optional<std::int64_t> gpu_idle_s;
  std::optional<std::int64_t> due_time;  // Of a running job, likewise.
  bool is_overdue = false;  // Its end was probably lost. Its figures then go up to `due_time`.
};

}  // namespace jobmeter
