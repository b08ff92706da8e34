#include <csignal>

#include "reconciler/cli/command.h"

int main(int argc, char** argv) {
  // A file size limit then fails the write, like a full disk, instead of killing the program.
  std::signal(SIGXFSZ, SIG_IGN);
  return jobmeter::run_command_line({}, {argv + 1, argv + argc});
}
