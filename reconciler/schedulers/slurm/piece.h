#pragma once

// What one export, or the rows of a resize, say of a run: all of it, or a slice. `sacct --truncate`
// makes slices, by moving Start and End to the edges of its window.

#include <cstddef>
#include <cstdint>

#include "reconciler/schedulers/slurm/job_row.h"

namespace jobmeter {

struct Piece : JobRow {
  std::size_t arrival = 0;   // Later ones have higher numbers. An event's is its index.
  std::int64_t shift_s = 0;  // What has been added to its times, for a wrong time zone.

  void shift(std::int64_t seconds) {
    shift_s += seconds;
    run.start_time += seconds;
    run.end_time += seconds;
    if (run.submit_time) *run.submit_time += seconds;
    if (run.eligible_time) *run.eligible_time += seconds;
  }
};

// Windows begin on a whole minute, and end on one or a second before it.
inline bool may_be_cut_at(std::int64_t time) { return time % 60 == 0 || time % 60 == 59; }

// Each requeue gives a job a new Submit.
inline bool have_same_submit(const Run& one, const Run& other) {
  return one.submit_time && one.submit_time == other.submit_time;
}

}  // namespace jobmeter
