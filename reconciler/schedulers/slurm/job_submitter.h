#pragma once

// Runs jobs through sbatch, squeue and scancel.

#include "reconciler/analysis/selftest_scenario.h"
#include "reconciler/schedulers/submitting_user.h"

namespace jobmeter::selftest {

ScriptWords slurm_script_words();

class SbatchSubmitter : public JobSubmitter {
 public:
  explicit SbatchSubmitter(Submission submission)
      : submission_(std::move(submission)), user_(submission_) {}

  FinishedJob run(std::string_view script, std::chrono::seconds walltime) override;

 private:
  bool has_ended(const std::string& job_id) const;

  Submission submission_;
  SubmittingUser user_;
};

}  // namespace jobmeter::selftest
