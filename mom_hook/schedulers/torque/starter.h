#pragma once

// jobmeter-join as Torque's $job_starter.

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "mom_hook/protocol/protocol.h"

namespace jobmeter::node {

// The starter has a file of its own, so that a mistake in node.conf cannot change how jobs start.
struct StarterSettings {
  std::string socket = kDefaultSocket;
  std::string deadline_factor;
  std::string site_starter;
  bool login_batch = true;
  bool login_interactive = true;
};

// Skips what it does not understand: there is nobody to tell, and the job must start.
StarterSettings parse_starter_settings(std::string_view text);

// From the text of MOM's config. A value that is not plainly false counts as true.
bool runs_starter_privileged(std::string mom_config);

enum class StandardInput { kTerminal, kPipeOrFile, kOther };
enum class Launch { kBatchShell, kInteractiveShell, kTask };

// MOM gives a job's shell a terminal or the script on stdin or, in some builds, the script's path
// as its last argument. It gives a spawned task /dev/null or a socket.
Launch classify_launch(StandardInput input, std::span<char* const> command);

// The argv[0] that MOM would have given `program`.
std::string process_name(std::string_view program, Launch launch, const StarterSettings& settings);

// Returns only if the command cannot be run. `arguments` is main's, so a null pointer follows it.
int run_torque_starter(std::span<char*> arguments);

}  // namespace jobmeter::node
