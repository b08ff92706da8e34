#pragma once

// CPU time by how well it is known. The kinds are never added up.

#include <cstdint>
#include <optional>
#include <vector>

#include "reconciler/figures/profile.h"
#include "reconciler/model/run.h"

namespace jobmeter {

struct Tally {
  // Counts the run under its kind. The estimated figures are added once they are made.
  void add(const Run& run, const Figures& figures);

  std::int64_t measured_runs = 0;
  double measured_cput_s = 0;

  // The log's figure, with nothing against it.
  std::int64_t logged_runs = 0;
  double logged_cput_s = 0;

  // Measured in part, or logged as next to nothing and not estimated.
  std::int64_t doubtful_runs = 0;
  double doubtful_cput_s = 0;
  double doubtful_missing_s = 0;  // What their cores could have done beyond that.

  std::int64_t estimated_runs = 0;
  double estimated_cput_s = 0;
  double estimated_low_s = 0;
  double estimated_high_s = 0;
};

// What is kept of the runs that ended on one day.
struct DayOfRuns {
  void add(const Run& run, std::int64_t run_id, const Figures& figures);

  std::vector<RunProfile> profiles;
  Tally tally;
};

}  // namespace jobmeter
