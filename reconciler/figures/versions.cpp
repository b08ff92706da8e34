#include "reconciler/figures/versions.h"

#include <algorithm>
#include <tuple>
#include <vector>

#include "reconciler/figures/matching.h"

namespace jobmeter {
namespace {

auto standing_of(const Run& run) {
  const int strength = run.ended_by == EndedBy::kDeletion ? -1 : static_cast<int>(run.ended_by);
  return std::tuple(strength, run.digest.has_value(), run.exit_status.has_value());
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

// As with a record that a crash glued to another, and its clean copy.
bool differ_only_in_suspicion(Run one, const Run& other) {
  one.flags ^= kSuspect;
  return content_digest(one) == other.digest;
}

int known_fields(const NodeRecord& record) {
  int count = 0;
  for_each_optional_field(record, [&]<typename Field>(const char*, const Field& field) {
    count += field != Field() ? 1 : 0;
  });
  return count;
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

MergedRun merged(const Run& stored, const Run& read) {
  MergedRun result{completes(read, stored) || outranks(read, stored) ? read : stored};
  // It comes from the S record, which may have been read with only one of them.
  result.kept.whole_node_cores = std::max(read.whole_node_cores, stored.whole_node_cores);
  // An E beside an R is merely better evidence.
  if (standing_of(read) != standing_of(stored)) return result;
  result.kept.flags |= stored.flags & kConflict;
  if (completes(read, stored)) return result;
  if (read.digest != stored.digest && !differ_only_in_suspicion(read, stored)) {
    result.kept.flags |= kConflict;
    result.verdict = MergedRun::Verdict::kConflict;
  } else if (read.location.line == stored.location.line && read.requested != stored.requested) {
    result.verdict = MergedRun::Verdict::kDiffer;
  }
  return result;
}

// The highest count stands. Of equal ones the fullest does, and the rest only makes the choice the
// same in any order.
bool supersedes(const NodeRecord& one, const NodeRecord& other) {
  const auto rank = [](const NodeRecord& record) {
    return std::tuple(record.cpu_usec, !is_running_total(record), record.closed_ms,
                      !record.gaps.empty(), known_fields(record));
  };
  if (rank(one) != rank(other)) return rank(one) > rank(other);
  return one != other && to_json_line(one) > to_json_line(other);
}

bool contradicts(const NodeRecord& read, const NodeRecord& stored) {
  if (read == stored) return false;
  std::vector<bool> is_stored;
  for_each_optional_field(stored, [&]<typename Field>(const char*, const Field& field) {
    is_stored.push_back(field != Field());
  });
  NodeRecord as_far_as_stored = read;
  for_each_optional_field(as_far_as_stored,
                          [&, i = std::size_t{0}](const char*, auto& field) mutable {
                            if (!is_stored[i++]) field = {};
                          });
  return as_far_as_stored != stored;
}

}  // namespace jobmeter
