#include "reconciler/figures/versions.h"

#include <tuple>

#include "reconciler/figures/matching.h"

namespace jobmeter {
namespace {

auto standing_of(const Run& run) {
  return std::tuple(run.ended_by, run.digest.has_value(), run.exit_status.has_value());
}

// Whether a newer reader has read the stored run's record again, in its place or in a copy.
bool completes(const Run& read, const Run& stored) {
  const auto usage = [](const Run& run) {
    return std::tie(run.ended_by, run.end_time, run.exit_status, run.logged_walltime_s,
                    run.logged_cput_s);
  };
  return read.reader > stored.reader &&
         (read.location == stored.location || usage(read) == usage(stored));
}

}  // namespace

bool outranks(const Run& one, const Run& other) {
  const auto rank = [](const Run& run) {
    return std::tuple(standing_of(run), (run.flags & kSuspect) == 0, run.logged_walltime_s,
                      run.logged_cput_s, run.end_time, run.digest,
                      std::tie(run.requested, run.used));
  };
  return rank(one) > rank(other);
}

Run merged(const Run& stored, const Run& read) {
  if (completes(read, stored)) {
    Run kept = read;
    kept.flags |= stored.flags & kConflict;
    return kept;
  }
  Run kept = outranks(read, stored) ? read : stored;
  // An E beside an R is merely better evidence.
  if (standing_of(read) == standing_of(stored)) {
    kept.flags |= read.digest != stored.digest ? kConflict : stored.flags & kConflict;
  }
  return kept;
}

// The highest count stands. The rest only makes the choice the same in any order.
bool supersedes(const NodeRecord& one, const NodeRecord& other) {
  const auto rank = [](const NodeRecord& record) {
    return std::tuple(record.cpu_usec, !is_running_total(record), record.closed_ms,
                      !record.gaps.empty());
  };
  if (rank(one) != rank(other)) return rank(one) > rank(other);
  return one != other && to_json_line(one) > to_json_line(other);
}

}  // namespace jobmeter
