#pragma once

// Runs jobs through qsub, qstat and qdel, as any user of the cluster would.

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/run_program.h"

namespace jobmeter::selftest {

enum class Dialect { kTorque, kPbs };

struct Submission {
  std::optional<std::string> user;  // Whom root acts as.
  int nodes = 2;
  std::vector<std::string> hosts;  // If given, these nodes rather than any.
  std::optional<std::string> queue;
  std::optional<std::string> account;
  std::chrono::seconds timeout{};  // For each job, its wait in the queue included.
};

// qsub's arguments for one core on each of the nodes.
std::vector<std::string> node_request(Dialect dialect, const Submission& submission);

struct FinishedJob {
  std::string id;
  std::string output;
};

class BatchClient {
 public:
  // Makes a folder for the jobs' output in the user's home, and removes it on destruction.
  explicit BatchClient(Submission submission);
  BatchClient(const BatchClient&) = delete;
  BatchClient& operator=(const BatchClient&) = delete;
  ~BatchClient();

  // Returns when the job has ended. At the timeout it deletes the job and throws.
  FinishedJob run(std::string_view script, std::chrono::seconds walltime);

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
