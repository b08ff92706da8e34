#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace jobmeter {

struct ProgramResult {
  int status = 0;           // The exit status, or 128 plus the signal.
  std::string output;       // stdout and stderr.
  bool was_killed = false;  // For being late.
};

struct ProgramOptions {
  std::string_view input;
  std::optional<uid_t> uid;
  unsigned timeout_s = 60;
  std::vector<std::string> environment;  // NAME=VALUE to set a variable, or NAME to unset it.
  // If set, stdout goes here piece by piece, and not to the result. An exception kills the program.
  std::function<void(std::string_view)> on_output;
  // At its time limit a program gets SIGALRM, which it may catch. With this, it gets SIGKILL, and
  // so do the processes that it started. They then have no terminal to ask on.
  bool is_killed_when_late = false;
};

ProgramResult run_program(const std::vector<std::string>& argv, const ProgramOptions& options = {});

class LateProgramError : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Returns the output. If the program fails, throws an error that quotes the output.
std::string run_checked(const std::vector<std::string>& argv, const ProgramOptions& options = {});

// Whether the path, or the name on PATH, leads to a program.
bool can_run(const std::string& program);

// `word` as one word of sh.
std::string sh_quoted(std::string_view word);

}  // namespace jobmeter
