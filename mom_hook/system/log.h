#pragma once

// Syslog can block. Messages therefore wait in memory until flush_log(), which is called when the
// work is done and no lock is held.

#include <exception>
#include <filesystem>
#include <optional>
#include <string>

namespace jobmeter::node {

void log_info(std::string message);
void log_warning(std::string message);
void flush_log();

// Without a file, messages go to syslog.
void set_log_file(const std::optional<std::filesystem::path>& file);

// Shows messages on stderr instead, for commands that a person runs.
void log_to_stderr();

// Runs a step whose failure must not stop the next one. Returns whether it succeeded.
template <typename Step>
bool attempt(const Step& step) {
  try {
    step();
    return true;
  } catch (const std::exception& error) {
    log_warning(error.what());
    return false;
  }
}

}  // namespace jobmeter::node
