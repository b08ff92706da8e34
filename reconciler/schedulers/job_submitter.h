#pragma once

// What `jobmeter selftest` needs of a scheduler: to run a job as any user of the cluster would.

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace jobmeter::selftest {

struct Submission {
  std::optional<std::string> user;  // Whom root acts as.
  int nodes = 2;
  std::vector<std::string> hosts;  // If given, these nodes rather than any.
  std::optional<std::string> queue;
  std::optional<std::string> account;
  std::chrono::seconds timeout{};  // For each job, its wait in the queue included.
};

struct FinishedJob {
  std::string id;
  std::optional<std::string> output;  // Nothing if it was not delivered.
};

class JobSubmitter {
 public:
  virtual ~JobSubmitter() = default;

  // Runs a script for bash with one core on each node, and returns when the job has ended. At the
  // timeout it deletes the job and throws.
  virtual FinishedJob run(std::string_view script, std::chrono::seconds walltime) = 0;
};

}  // namespace jobmeter::selftest
