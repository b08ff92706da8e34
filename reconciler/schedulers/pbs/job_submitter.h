#pragma once

// Runs jobs through qsub, qstat and qdel.

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/run_program.h"
#include "reconciler/schedulers/job_submitter.h"

namespace jobmeter::selftest {

enum class Dialect { kTorque, kPbs };

// qsub's arguments for one core on each of the nodes.
std::vector<std::string> node_request(Dialect dialect, const Submission& submission);

class QsubSubmitter : public JobSubmitter {
 public:
  // Makes a folder for the jobs' output in the user's home, and removes it on destruction.
  explicit QsubSubmitter(Submission submission);
  QsubSubmitter(const QsubSubmitter&) = delete;
  QsubSubmitter& operator=(const QsubSubmitter&) = delete;
  ~QsubSubmitter() override;

  FinishedJob run(std::string_view script, std::chrono::seconds walltime) override;

 private:
  ProgramResult try_as_user(std::vector<std::string> argv, std::string_view input = "") const;
  std::string as_user(const std::vector<std::string>& argv, std::string_view input = "") const;
  bool has_ended(const std::string& job_id) const;

  Submission submission_;
  Dialect dialect_;
  std::string folder_;
  int jobs_run_ = 0;
};

}  // namespace jobmeter::selftest
