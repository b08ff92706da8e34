#include "mom_hook/schedulers/torque/starter.h"

#include <sys/stat.h>

#include <cctype>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "mom_hook/join/join.h"
#include "mom_hook/system/descriptor.h"
#include "mom_hook/system/words.h"

namespace jobmeter::node {
namespace {

constexpr int kLaunchFailed = 254;  // What MOM exits with when it cannot run a command.

StandardInput standard_input() {
  if (isatty(STDIN_FILENO) != 0) return StandardInput::kTerminal;
  struct stat input {};
  fstat(STDIN_FILENO, &input);
  return S_ISFIFO(input.st_mode) || S_ISREG(input.st_mode) ? StandardInput::kPipeOrFile
                                                           : StandardInput::kOther;
}

int launch_failed(const char* program, const char* cause) {
  std::fprintf(stderr, "PBS: %s: %s\n", program, cause);
  return kLaunchFailed;
}

// With $job_starter_run_privileged, MOM would leave it to the starter to become the job's owner.
// The starter is installed in MOM's home, which is how it finds MOM's config.
bool is_roots_own_job(std::string_view starter) {
  const std::string home(starter.substr(0, starter.rfind('/')));
  const auto mom_config = read_file(home + "/mom_priv/config");
  return mom_config && !runs_starter_privileged(*mom_config);
}

}  // namespace

StarterSettings parse_starter_settings(std::string_view text) {
  StarterSettings settings;
  for (const std::string_view line : split_lines(text)) {
    const std::size_t equals = line.find('=');
    if (equals == std::string_view::npos) continue;
    const std::string_view key = trimmed(line.substr(0, equals));
    const std::string_view value = trimmed(line.substr(equals + 1));
    if (key == "socket") settings.socket = value;
    if (key == "deadline_factor") settings.deadline_factor = value;
    if (key == "site_starter") settings.site_starter = value;
    if (key == "login_batch") settings.login_batch = value != "false";
    if (key == "login_interactive") settings.login_interactive = value != "false";
  }
  return settings;
}

bool runs_starter_privileged(std::string mom_config) {
  for (char& c : mom_config) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  const auto value = value_after(mom_config, "$job_starter_run_privileged");
  return value && value->find_first_of("fn0") != 0;
}

Launch classify_launch(StandardInput input, std::span<char* const> command) {
  if (input == StandardInput::kTerminal) return Launch::kInteractiveShell;
  if (input == StandardInput::kPipeOrFile) return Launch::kBatchShell;
  const std::string_view last = command.size() > 1 ? command.back() : "";
  const bool is_job_script =
      last.ends_with(".SC") && last.find("/mom_priv/jobs/") != std::string_view::npos;
  return is_job_script ? Launch::kBatchShell : Launch::kTask;
}

std::string process_name(std::string_view program, Launch launch, const StarterSettings& settings) {
  if (launch == Launch::kTask) return std::string(program);
  const bool login =
      launch == Launch::kBatchShell ? settings.login_batch : settings.login_interactive;
  return std::string(login ? "-" : "").append(program.substr(program.rfind('/') + 1));
}

int run_torque_starter(std::span<char*> arguments) {
  auto settings =
      parse_starter_settings(read_file(std::string(arguments[0]) + ".conf").value_or(""));
  if (const char* job_id = std::getenv("PBS_JOBID")) {
    join_job(settings.socket, job_id, settings.deadline_factor);
  }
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

}  // namespace jobmeter::node
