#pragma once

// The account that submits the selftest's jobs, and a folder in its home for their output.

#include <functional>

#include "common/run_program.h"
#include "reconciler/schedulers/job_submitter.h"

namespace jobmeter::selftest {

// What differs between schedulers once a job has been submitted.
struct SubmittedJob {
  std::string id;
  std::string output_name;  // Of a file in the user's folder.
  std::function<bool()> has_ended;
  std::string cancel_program;  // It takes the id.
};

class SubmittingUser {
 public:
  // Makes the folder, and removes it on destruction.
  explicit SubmittingUser(const Submission& submission);
  SubmittingUser(const SubmittingUser&) = delete;
  SubmittingUser& operator=(const SubmittingUser&) = delete;
  ~SubmittingUser();

  const std::string& folder() const { return folder_; }
  std::string next_output_name() { return std::to_string(++jobs_) + ".out"; }

  // Both drop the output's last line break. run() throws if the program fails.
  ProgramResult try_run(std::vector<std::string> argv, std::string_view input = "") const;
  std::string run(const std::vector<std::string>& argv) const;

  // Runs `argv` in the folder, with the script as its input. Returns the last line that it printed.
  std::string submit(std::vector<std::string> argv, std::string_view script) const;

  // At the timeout it cancels the job and throws.
  FinishedJob wait_for(const SubmittedJob& job) const;

 private:
  std::optional<std::string> name_;
  std::chrono::seconds timeout_;
  std::string folder_;
  int jobs_ = 0;
};

}  // namespace jobmeter::selftest
