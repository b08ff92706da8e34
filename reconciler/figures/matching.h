#pragma once

// Decides which run each node record of a job belongs to.

#include <cstdint>
#include <vector>

#include "reconciler/model/batch.h"
#include "reconciler/model/run.h"
#include "schema/node_record.h"

namespace jobmeter {

// How far a node's clock may be from the server's.
inline constexpr std::int64_t kClockSkewS = 900;

// A node record that opened earlier is not of a job that is running since `start_time`.
inline std::int64_t records_from_ms(std::int64_t start_time) {
  return (start_time - kClockSkewS) * 1000;
}

// What the nodes have of one run.
struct Match {
  std::vector<const SpooledRecord*> records;
  bool has_stray_record = false;  // Of this job and time, from a host that the log does not list.
};

struct MatchedRun : Match {
  Run run;
};

// Returns every ended run, and those that only their node records show to have ended. A run that
// was deleted and has no end record is among the `unended`, as its nodes know better when it ended.
// The result does not depend on the order of the lists.
std::vector<MatchedRun> match_records(std::vector<Run> ended, std::vector<Run> unended,
                                      const std::vector<SpooledRecord>& records);

// What match_records() makes of a job's only run, in the simple case: each record is from a
// different one of the run's hosts, and overlaps the run in time. Otherwise nothing.
std::optional<Match> plain_match(const Run& run, std::vector<const SpooledRecord*> records);

// The start that nothing has ended or followed, if there is one.
const Run* still_running(const std::vector<Run>& unended, const std::vector<MatchedRun>& ended);

// A running total, saved in case the node never closes the run.
bool is_running_total(const NodeRecord& record);

// When a job that has not ended should: at its time limit, or at its nodes' latest totals if those
// are later, as Torque logs no extension and no suspension. Nothing if there is no such time.
std::optional<std::int64_t> due_time_of(const Run& running, std::span<const SpooledRecord> records);

}  // namespace jobmeter
