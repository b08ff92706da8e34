// jobmeter-join stands in the way of every job and every login, so it is small and self-contained.
//
//   jobmeter-join PROGRAM [ARGUMENT...]    as Torque's $job_starter, running as the user
//   jobmeter-join --pam [--config FILE]    from pam_exec, as root in the user's environment

#include <sys/stat.h>

#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

#include "mom_hook/protocol/client.h"
#include "mom_hook/schedulers/torque/starter.h"
#include "mom_hook/system/descriptor.h"

namespace jobmeter::node {
namespace {

constexpr int kLaunchFailed = 254;  // What MOM exits with when it cannot run a command.

int adopt_ssh_session(std::span<char* const> options) {
  const bool opening = pam_item(environ, "PAM_TYPE") == "open_session";
  std::optional<std::string> user = pam_item(environ, "PAM_USER");
  clearenv();
  std::array<char, PATH_MAX> self{};
  if (!opening || !user || readlink("/proc/self/exe", self.data(), self.size() - 1) < 0) return 0;

  std::string program = self.data();
  program.replace(program.rfind('/') + 1, std::string::npos, "jobmeter-node");
  std::string command = "ssh-session";
  std::vector<char*> arguments = {program.data()};
  arguments.insert(arguments.end(), options.begin(), options.end());
  arguments.insert(arguments.end(), {command.data(), user->data(), nullptr});
  std::array<char*, 1> no_environment = {nullptr};
  execve(program.c_str(), arguments.data(), no_environment.data());
  return 0;
}

StandardInput standard_input() {
  if (isatty(STDIN_FILENO) != 0) return StandardInput::kTerminal;
  struct stat input {};
  fstat(STDIN_FILENO, &input);
  return S_ISFIFO(input.st_mode) || S_ISREG(input.st_mode) ? StandardInput::kPipeOrFile
                                                           : StandardInput::kOther;
}

void join_job(const StarterSettings& settings) {
  const char* job_id = std::getenv("PBS_JOBID");
  const bool counted_already =
      read_file("/proc/self/cgroup").value_or("").find(kJobCgroupPrefix) != std::string::npos;
  if (job_id == nullptr || counted_already) return;
  ask_service(settings.socket, std::string(kJoinRequest) + job_id);
}

int launch_failed(const char* program, const char* cause) {
  std::fprintf(stderr, "PBS: %s: %s\n", program, cause);
  return kLaunchFailed;
}

// With $job_starter_run_privileged, MOM would leave it to the starter to become the job's owner.
// The starter is installed in MOM's home, which is how it finds MOM's config.
bool is_roots_own_job(std::string_view starter) {
  const std::string mom_home(starter.substr(0, starter.rfind('/')));
  const auto mom_config = read_file(mom_home + "/mom_priv/config");
  return mom_config && !runs_starter_privileged(*mom_config);
}

// `arguments` is main's, so a null pointer follows it.
int start(std::span<char*> arguments) {
  auto settings =
      parse_starter_settings(read_file(std::string(arguments[0]) + ".conf").value_or(""));
  join_job(settings);
  if (!settings.site_starter.empty()) {
    arguments[0] = settings.site_starter.data();
    execvp(arguments[0], arguments.data());
    return launch_failed(arguments[0], std::strerror(errno));
  }
  const std::span<char*> command = arguments.subspan(1);
  const char* program = command[0];
  if (geteuid() == 0 && !is_roots_own_job(arguments[0])) {
    return launch_failed(program, "jobmeter's starter cannot rule out $job_starter_run_privileged");
  }
  std::string name = process_name(program, classify_launch(standard_input(), command), settings);
  command[0] = name.data();
  execvp(program, command.data());
  return launch_failed(program, std::strerror(errno));
}

}  // namespace
}  // namespace jobmeter::node

int main(int argc, char** argv) {
  const std::span<char*> arguments(argv, argc);
  if (argc < 2) {
    std::fputs("usage: jobmeter-join PROGRAM [ARGUMENT...] | --pam [--config FILE]\n", stderr);
    return 2;
  }
  if (std::string_view(argv[1]) == "--pam") {
    return jobmeter::node::adopt_ssh_session(arguments.subspan(2));
  }
  return jobmeter::node::start(arguments);
}
