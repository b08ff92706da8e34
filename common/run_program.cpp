#include "common/run_program.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <grp.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <memory>
#include <system_error>
#include <thread>

#include "common/descriptor.h"
#include "parsers/text.h"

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
  std::vector<std::string> environment = options.environment;
  for (std::string& variable : environment) putenv(variable.data());
  if (options.is_killed_when_late) {
    setsid();
  } else {
    alarm(options.timeout_s);  // An alarm survives exec.
  }
  if (!options.uid ||
      (setgroups(0, nullptr) == 0 && setgid(*options.uid) == 0 && setuid(*options.uid) == 0)) {
    execvp(pointers[0], pointers.data());
  }
  std::perror(pointers[0]);
  _exit(127);
}

bool has_exited(pid_t child) {
  siginfo_t info{};
  return waitid(P_PID, static_cast<id_t>(child), &info, WEXITED | WNOHANG | WNOWAIT) != 0 ||
         info.si_pid != 0;
}

// Does nothing unless the options ask for it.
class Deadline {
 public:
  Deadline(pid_t child, const ProgramOptions& options)
      : child_(child),
        is_set_(options.is_killed_when_late),
        time_(std::chrono::steady_clock::now() + std::chrono::seconds(options.timeout_s)) {}

  void kill_if_late() {
    if (!is_set_ || has_killed_ || std::chrono::steady_clock::now() < time_) return;
    kill(-child_, SIGKILL);
    has_killed_ = true;
  }
  void wait_for_exit() {
    constexpr std::chrono::milliseconds kPause{5};
    for (; is_set_ && !has_killed_ && !has_exited(child_); kill_if_late())
      std::this_thread::sleep_for(kPause);
  }
  bool has_killed() const { return has_killed_; }

 private:
  pid_t child_;
  bool is_set_;
  std::chrono::steady_clock::time_point time_;
  bool has_killed_ = false;
};

// A wrapper that ran out of time may leave a process behind that keeps the pipe open.
void hand_on_output(const Descriptor& pipe, pid_t child, Deadline& deadline,
                    const ProgramOptions& options) {
  constexpr int kPollMs = 200;
  std::vector<char> bytes(std::size_t{1} << 16);
  for (bool is_over = false;;) {
    deadline.kill_if_late();
    pollfd wanted{.fd = pipe.get(), .events = POLLIN};
    if (poll(&wanted, 1, is_over ? 0 : kPollMs) <= 0) {
      if (is_over) return;
      is_over = has_exited(child);
      continue;
    }
    const ssize_t count = read(pipe.get(), bytes.data(), bytes.size());
    if (count < 0) throw std::system_error(errno, std::generic_category(), "cannot read a pipe");
    if (count == 0) return;
    options.on_output({bytes.data(), static_cast<std::size_t>(count)});
  }
}

}  // namespace

ProgramResult run_program(const std::vector<std::string>& argv, const ProgramOptions& options) {
  const NamelessFile input = nameless_file(options.input);
  const NamelessFile output = nameless_file("");
  std::array ends = {-1, -1};
  if (options.on_output && pipe2(ends.data(), O_CLOEXEC) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot run " + argv[0]);
  const Descriptor reading(ends[0]);
  std::optional<Descriptor> writing(ends[1]);
  const pid_t child = fork();
  if (child == 0) {
    dup2(fileno(input.get()), STDIN_FILENO);
    dup2(options.on_output ? ends[1] : fileno(output.get()), STDOUT_FILENO);
    dup2(fileno(output.get()), STDERR_FILENO);
    become(argv, options);
  }
  writing.reset();
  Deadline deadline(child, options);
  try {
    if (child > 0 && options.on_output) hand_on_output(reading, child, deadline, options);
    if (child > 0) deadline.wait_for_exit();
  } catch (...) {
    kill(child, SIGKILL);
    waitpid(child, nullptr, 0);
    throw;
  }
  int status = 0;
  if (child < 0 || waitpid(child, &status, 0) < 0) {
    throw std::system_error(errno, std::generic_category(), "cannot run " + argv[0]);
  }
  std::ifstream printed(fmt::format("/proc/self/fd/{}", fileno(output.get())));
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
          std::string(std::istreambuf_iterator<char>(printed), {}), deadline.has_killed()};
}

std::string run_checked(const std::vector<std::string>& argv, const ProgramOptions& options) {
  ProgramResult result = run_program(argv, options);
  if (result.was_killed) {
    throw LateProgramError(
        fmt::format("{} did not end within {} s, and was killed", argv[0], options.timeout_s));
  }
  if (result.status != 0) {
    result.output.erase(result.output.find_last_not_of(" \t\r\n") + 1);
    throw std::runtime_error(fmt::format("`{}` ended with status {}: {}", fmt::join(argv, " "),
                                         result.status, result.output));
  }
  return std::move(result.output);
}

bool can_run(const std::string& program) {
  const auto is_program = [](const std::filesystem::path& path) {
    return access(path.c_str(), X_OK) == 0 && !std::filesystem::is_directory(path);
  };
  if (program.find('/') != std::string::npos) return is_program(program);
  const char* const folders = std::getenv("PATH");
  return std::ranges::any_of(
      split(folders != nullptr ? folders : "/bin:/usr/bin", ":"),
      [&](std::string_view folder) { return is_program(std::filesystem::path(folder) / program); });
}

std::string sh_quoted(std::string_view word) {
  return "'" + boost::replace_all_copy(std::string(word), "'", R"('\'')") + "'";
}

}  // namespace jobmeter
