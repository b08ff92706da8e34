#include "reconciler/schedulers/pbs/job_submitter.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <utility>

namespace jobmeter::selftest {
namespace {

bool mentions(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

}  // namespace

std::vector<std::string> node_request(Dialect dialect, const Submission& submission) {
  const std::vector<std::string>& hosts = submission.hosts;
  if (dialect == Dialect::kTorque) {
    return {"-l", hosts.empty() ? fmt::format("nodes={}:ppn=1", submission.nodes)
                                : fmt::format("nodes={}", fmt::join(hosts, "+"))};
  }
  return {"-l",
          hosts.empty() ? fmt::format("select={}:ncpus=1", submission.nodes)
                        : fmt::format("select=ncpus=1:host={}", fmt::join(hosts, "+ncpus=1:host=")),
          "-l", "place=scatter"};
}

QsubSubmitter::QsubSubmitter(Submission submission)
    : submission_(std::move(submission)),
      user_(submission_),
      dialect_(mentions(user_.run({"qstat", "--version"}), "pbs_version") ? Dialect::kPbs
                                                                          : Dialect::kTorque) {}

FinishedJob QsubSubmitter::run(std::string_view script, std::chrono::seconds walltime) {
  const std::string output_name = user_.next_output_name();
  std::vector<std::string> qsub = {"qsub", "-N", "selftest", "-S", "/bin/bash", "-m",
                                   "n",    "-r", "n",        "-j", "oe"};
  qsub.insert(qsub.end(), {"-o", user_.folder() + '/' + output_name, "-l",
                           fmt::format("walltime={}", walltime.count())});
  for (const std::string& word : node_request(dialect_, submission_)) qsub.push_back(word);
  if (submission_.queue) qsub.insert(qsub.end(), {"-q", *submission_.queue});
  if (submission_.account) qsub.insert(qsub.end(), {"-A", *submission_.account});

  const std::string id = user_.submit(qsub, script);
  return user_.wait_for({id, output_name, [&] { return has_ended(id); }, "qdel"});
}

// A qstat that fails for another reason, such as a busy server, says nothing about the job.
bool QsubSubmitter::has_ended(const std::string& job_id) const {
  const std::string status = user_.try_run({"qstat", "-f", job_id}).output;
  return mentions(status, "job_state = C") || mentions(status, "Unknown Job") ||
         mentions(status, "Job has finished");
}

}  // namespace jobmeter::selftest
