#include "reconciler/schedulers/pbs/job_submitter.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <stdexcept>
#include <utility>

#include "common/messages.h"
#include "parsers/text.h"
#include "reconciler/schedulers/poll.h"

namespace jobmeter::selftest {
namespace {

constexpr std::chrono::seconds kOutputDelivery{30};

bool mentions(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

// Submit filters and login scripts may print first.
std::string last_line(const std::string& text) { return text.substr(text.rfind('\n') + 1); }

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
      dialect_(mentions(as_user({"qstat", "--version"}), "pbs_version") ? Dialect::kPbs
                                                                        : Dialect::kTorque),
      folder_(last_line(as_user({"sh", "-c", R"(mktemp -d "$HOME/jobmeter-selftest.XXXXXX")"}))) {}

// NOLINTNEXTLINE(bugprone-exception-escape): the warning throws only when memory has run out.
QsubSubmitter::~QsubSubmitter() {
  try {
    try_as_user({"rm", "-rf", "--", folder_});
  } catch (const std::exception& error) {
    warn(fmt::format("{} is left behind: {}", folder_, error.what()));
  }
}

FinishedJob QsubSubmitter::run(std::string_view script, std::chrono::seconds walltime) {
  const std::string output_file = fmt::format("{}/{}.out", folder_, ++jobs_run_);
  // qsub records its working directory, and root's may be closed to the user.
  std::vector<std::string> qsub = {"sh", "-c", R"(cd "$0" && exec qsub "$@")", folder_};
  qsub.insert(qsub.end(), {"-N", "selftest", "-S", "/bin/bash", "-m", "n", "-r", "n", "-j", "oe"});
  qsub.insert(qsub.end(), {"-o", output_file, "-l", fmt::format("walltime={}", walltime.count())});
  for (const std::string& word : node_request(dialect_, submission_)) qsub.push_back(word);
  if (submission_.queue) qsub.insert(qsub.end(), {"-q", *submission_.queue});
  if (submission_.account) qsub.insert(qsub.end(), {"-A", *submission_.account});

  const ProgramResult submitted = try_as_user(qsub, script);
  if (submitted.status != 0)
    throw std::runtime_error("qsub failed: " + printable(submitted.output));
  const std::string id = last_line(submitted.output);

  if (!poll_until(submission_.timeout, [&] { return has_ended(id); })) {
    const ProgramResult deleted = try_as_user({"qdel", id});
    throw std::runtime_error(fmt::format(
        "job {} had not ended after {} s, and {}. Try --timeout, --queue or --nodes", printable(id),
        submission_.timeout.count(),
        deleted.status == 0 ? "was deleted" : "qdel failed: " + printable(deleted.output)));
  }
  ProgramResult output;
  poll_until(std::min(kOutputDelivery, submission_.timeout), [&] {
    output = try_as_user({"cat", output_file});
    return output.status == 0;
  });
  return {id, output.status == 0 ? std::optional(output.output) : std::nullopt};
}

ProgramResult QsubSubmitter::try_as_user(std::vector<std::string> argv,
                                         std::string_view input) const {
  if (submission_.user) argv.insert(argv.begin(), {"runuser", "-u", *submission_.user, "--"});
  ProgramResult result = run_program(argv, {.input = input});
  if (result.output.ends_with('\n')) result.output.pop_back();
  return result;
}

std::string QsubSubmitter::as_user(const std::vector<std::string>& argv,
                                   std::string_view input) const {
  ProgramResult result = try_as_user(argv, input);
  if (result.status != 0) {
    throw std::runtime_error(fmt::format("cannot run {}: {}", argv[0], printable(result.output)));
  }
  return std::move(result.output);
}

// A qstat that fails for another reason, such as a busy server, says nothing about the job.
bool QsubSubmitter::has_ended(const std::string& job_id) const {
  const std::string status = try_as_user({"qstat", "-f", job_id}).output;
  return mentions(status, "job_state = C") || mentions(status, "Unknown Job") ||
         mentions(status, "Job has finished");
}

}  // namespace jobmeter::selftest
