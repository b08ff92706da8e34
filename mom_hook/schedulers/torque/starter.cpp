#include "mom_hook/schedulers/torque/starter.h"

#include <cctype>

#include "mom_hook/system/words.h"

namespace jobmeter::node {

StarterSettings parse_starter_settings(std::string_view text) {
  StarterSettings settings;
  for (const std::string_view line : split(text, '\n')) {
    const std::size_t equals = line.find('=');
    if (equals == std::string_view::npos) continue;
    const std::string_view key = trimmed(line.substr(0, equals));
    const std::string_view value = trimmed(line.substr(equals + 1));
    if (key == "socket") settings.socket = value;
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

std::optional<std::string> pam_item(char* const* environment, std::string_view name) {
  const std::string prefix = std::string(name) + '=';
  std::optional<std::string> value;
  for (; *environment != nullptr; ++environment) {
    const std::string_view entry = *environment;
    if (entry.starts_with(prefix)) value = entry.substr(prefix.size());
  }
  return value;
}

}  // namespace jobmeter::node
