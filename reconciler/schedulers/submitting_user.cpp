#include "reconciler/schedulers/submitting_user.h"

#include <fmt/format.h>

#include <stdexcept>

#include "common/messages.h"
#include "parsers/text.h"
#include "reconciler/schedulers/poll.h"

namespace jobmeter::selftest {
namespace {

constexpr std::chrono::seconds kOutputDelivery{30};

// Submit filters and login scripts may print first.
std::string last_line(const std::string& text) { return text.substr(text.rfind('\n') + 1); }

}  // namespace

SubmittingUser::SubmittingUser(const Submission& submission)
    : name_(submission.user),
      timeout_(submission.timeout),
      folder_(last_line(run({"sh", "-c", R"(mktemp -d "$HOME/jobmeter-selftest.XXXXXX")"}))) {}

// NOLINTNEXTLINE(bugprone-exception-escape): the warning throws only when memory has run out.
SubmittingUser::~SubmittingUser() {
  try {
    try_run({"rm", "-rf", "--", folder_});
  } catch (const std::exception& error) {
    warn(fmt::format("{} is left behind: {}", folder_, error.what()));
  }
}

ProgramResult SubmittingUser::try_run(std::vector<std::string> argv, std::string_view input) const {
  if (name_) argv.insert(argv.begin(), {"runuser", "-u", *name_, "--"});
  ProgramResult result = run_program(argv, {.input = input});
  if (result.output.ends_with('\n')) result.output.pop_back();
  return result;
}

std::string SubmittingUser::run(const std::vector<std::string>& argv) const {
  ProgramResult result = try_run(argv);
  if (result.status != 0) {
    throw std::runtime_error(fmt::format("cannot run {}: {}", argv[0], printable(result.output)));
  }
  return std::move(result.output);
}

// A scheduler records the working directory, and root's may be closed to the user.
std::string SubmittingUser::submit(std::vector<std::string> argv, std::string_view script) const {
  const std::string program = argv.at(0);
  argv.insert(argv.begin(), {"sh", "-c", R"(cd "$0" && exec "$@")", folder_});
  const ProgramResult submitted = try_run(argv, script);
  if (submitted.status != 0) {
    throw std::runtime_error(fmt::format("{} failed: {}", program, printable(submitted.output)));
  }
  return last_line(submitted.output);
}

FinishedJob SubmittingUser::wait_for(const SubmittedJob& job) const {
  if (!poll_until(timeout_, job.has_ended)) {
    const ProgramResult deleted = try_run({job.cancel_program, job.id});
    throw std::runtime_error(fmt::format(
        "job {} had not ended after {} s, and {}. Try --timeout, --queue or --nodes",
        printable(job.id), timeout_.count(),
        deleted.status == 0 ? "was deleted"
                            : job.cancel_program + " failed: " + printable(deleted.output)));
  }
  ProgramResult output;
  poll_until(std::min(kOutputDelivery, timeout_), [&] {
    output = try_run({"cat", folder_ + '/' + job.output_name});
    return output.status == 0;
  });
  return {job.id, output.status == 0 ? std::optional(output.output) : std::nullopt};
}

}  // namespace jobmeter::selftest
