#pragma once

// The little that estimating needs to know of a run.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "reconciler/figures/diagnosis.h"
#include "reconciler/model/figures.h"
#include "reconciler/model/run.h"

namespace jobmeter {

inline constexpr std::int64_t kShortestHealthyRunS = 600;

enum class Role : std::uint8_t {
  kHealthy,   // The log's figure is trusted.
  kMeasured,  // The nodes' figure is trusted.
  kToEstimate,
};

struct RunProfile {
  std::int64_t run_id = 0;
  std::int64_t end_time = 0;
  std::int64_t core_s = 0;
  std::int64_t trusted_cput_s = 0;
  std::int64_t logged_cput_s = 0;  // 0 if there is no valid one.
  std::uint32_t identity = 0;      // Of the run key: orders runs that ended in the same second.
  std::uint32_t user = 0;          // Digests of the names.
  std::uint32_t stem = 0;
  std::uint32_t queue = 0;
  std::uint32_t walltime_s = 0;
  std::uint32_t core_count = 0;
  std::uint32_t first_node_cores = 0;
  Role role = Role::kHealthy;
  Remedy remedy = Remedy::kNone;  // Also for a measured run: had it not been measured.

  bool operator==(const RunProfile&) const = default;
};

// Nothing for a run that is neither trusted nor to be estimated.
std::optional<RunProfile> profile_of(const Run& run, std::int64_t run_id, const Figures& figures);

NameMarks marks_of(std::string_view user, std::string_view job_name);

// A job name without what tells one job of a series from the next: "mesh_012b" gives "mesh_b".
std::string job_name_stem(std::string_view name);

}  // namespace jobmeter
