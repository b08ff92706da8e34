// Takes erased people's names out of facts: out of those that are being read, and out of a job's
// stored ones whenever it is derived.
#pragma once

#include <string>
#include <vector>

#include "reconciler/figures/applications.h"
#include "reconciler/figures/matching.h"
#include "reconciler/schedulers/log_format.h"
#include "reconciler/store/database.h"

namespace jobmeter {

class FactEraser {
 public:
  explicit FactEraser(const Database& database);

  const Erasures& erasures() const { return erasures_; }

  // Of runs and odd lines. Which events and records are those of an erased run shows only when its
  // job is derived.
  void erase_in(Batch& batch) const;

  // The runs among these that an erasure covers.
  JobErasure of_job(const std::vector<MatchedRun>& ended, const std::vector<Run>& unended) const;

  // A job's records that still have a name that is erased, as they are to be. Each keeps only the
  // application of its run's main program.
  std::vector<SpooledRecord> erased_records(const std::vector<SpooledRecord>& records,
                                            const std::vector<MatchedRun>& matches,
                                            const JobErasure& job) const;

 private:
  const Database& database_;
  Erasures erasures_;
  ApplicationRules rules_;
};

}  // namespace jobmeter
