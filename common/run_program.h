#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace jobmeter {

struct ProgramResult {
  int status = 0;      // The exit status, or 128 plus the signal.
  std::string output;  // stdout and stderr.
};

struct ProgramOptions {
  std::string_view input;
  std::optional<uid_t> uid;
  unsigned timeout_s = 60;
  std::vector<std::string> environment;  // NAME=VALUE to set a variable, or NAME to unset it.
  // If set, stdout goes here piece by piece, and not to the result. An exception kills the program.
  std::function<void(std::string_view)> on_output;
};

ProgramResult run_program(const std::vector<std::string>& argv, const ProgramOptions& options = {});

// Returns the output. If the program fails, throws an error that quotes the output.
std::string run_checked(const std::vector<std::string>& argv, const ProgramOptions& options = {});

// `word` as one word of sh.
std::string sh_quoted(std::string_view word);

}  // namespace jobmeter
