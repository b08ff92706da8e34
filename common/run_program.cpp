#include "common/run_program.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <grp.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cstdio>
#include <fstream>
#include <iterator>
#include <memory>
#include <system_error>

namespace jobmeter {
namespace {

using NamelessFile = std::unique_ptr<FILE, int (*)(FILE*)>;

NamelessFile nameless_file(std::string_view text) {
  NamelessFile file(std::tmpfile(), std::fclose);
  // The seek also flushes, which is where a full disk shows.
  if (!file || std::fputs(std::string(text).c_str(), file.get()) < 0 ||
      std::fseek(file.get(), 0, SEEK_SET) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write in /tmp");
  }
  return file;
}

[[noreturn]] void become(std::vector<std::string> argv, const ProgramOptions& options) {
  std::vector<char*> pointers(argv.size() + 1);
  std::ranges::transform(argv, pointers.begin(), [](std::string& word) { return word.data(); });
  alarm(options.timeout_s);  // An alarm survives exec.
  if (!options.uid ||
      (setgroups(0, nullptr) == 0 && setgid(*options.uid) == 0 && setuid(*options.uid) == 0)) {
    execvp(pointers[0], pointers.data());
  }
  std::perror(pointers[0]);
  _exit(127);
}

}  // namespace

ProgramResult run_program(const std::vector<std::string>& argv, const ProgramOptions& options) {
  const NamelessFile input = nameless_file(options.input);
  const NamelessFile output = nameless_file("");
  const pid_t child = fork();
  if (child == 0) {
    dup2(fileno(input.get()), STDIN_FILENO);
    dup2(fileno(output.get()), STDOUT_FILENO);
    dup2(fileno(output.get()), STDERR_FILENO);
    become(argv, options);
  }
  int status = 0;
  if (child < 0 || waitpid(child, &status, 0) < 0) {
    throw std::system_error(errno, std::generic_category(), "cannot run " + argv[0]);
  }
  std::ifstream printed(fmt::format("/proc/self/fd/{}", fileno(output.get())));
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
          std::string(std::istreambuf_iterator<char>(printed), {})};
}

std::string run_checked(const std::vector<std::string>& argv, const ProgramOptions& options) {
  ProgramResult result = run_program(argv, options);
  if (result.status != 0) {
    result.output.erase(result.output.find_last_not_of(" \t\r\n") + 1);
    throw std::runtime_error(fmt::format("`{}` ended with status {}: {}", fmt::join(argv, " "),
                                         result.status, result.output));
  }
  return std::move(result.output);
}

std::string sh_quoted(std::string_view word) {
  return "'" + boost::replace_all_copy(std::string(word), "'", R"('\'')") + "'";
}

}  // namespace jobmeter
