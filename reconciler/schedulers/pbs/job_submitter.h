#pragma once

// Runs jobs through qsub, qstat and qdel.

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reconciler/schedulers/submitting_user.h"

namespace jobmeter::selftest {

enum class Dialect { kTorque, kPbs };

// qsub's arguments for one core on each of the nodes.
std::vector<std::string> node_request(Dialect dialect, const Submission& submission);

class QsubSubmitter : public JobSubmitter {
 public:
  explicit QsubSubmitter(Submission submission);

  FinishedJob run(std::string_view script, std::chrono::seconds walltime) override;

 private:
  bool has_ended(const std::string& job_id) const;

  Submission submission_;
  SubmittingUser user_;
  Dialect dialect_;
};

}  // namespace jobmeter::selftest
