#pragma once

// The runs that have started, and whose end has not been read.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "reconciler/store/database.h"

namespace jobmeter {

struct UnendedJob {
  std::int64_t cluster_id = 0;
  std::string job_id;
  std::int64_t start_time = 0;
  std::optional<std::int64_t> due_time;  // When its time limit ran out, or will.

  // A scheduler takes a while to end a job, and to log that.
  static constexpr std::int64_t kGraceS = 900;

  bool is_overdue(std::int64_t now) const { return due_time && *due_time + kGraceS < now; }
};

// The earliest start first.
std::vector<UnendedJob> unended_jobs(const Database& database);

}  // namespace jobmeter
