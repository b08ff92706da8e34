#include "mom_hook/hooks/guard.h"

#include <poll.h>

#include <csignal>

#include "mom_hook/system/log.h"

namespace jobmeter::node {
namespace {

constexpr int kHookWaitMs = 1900;     // With the program's start, under two seconds.
constexpr unsigned kWorkLimitS = 60;  // Late work still counts, but hung children must not pile up.
constexpr unsigned kLogLimitS = 10;

// A scheduler hands over the job's output files, or closed descriptors, and stray sockets and
// pipes.
void drop_inherited_files() {
  const int null = open("/dev/null", O_RDWR);
  for (int fd = 0; fd <= STDERR_FILENO; ++fd) dup2(null, fd);
  close_inherited_files();
}

// Out of the reach of a scheduler that kills the hook's process group, and in nobody's folder.
void detach() {
  setsid();
  if (chdir("/") != 0) _exit(0);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  for (const int number : {SIGALRM, SIGCHLD}) std::signal(number, SIG_DFL);
  for (const int number : {SIGPIPE, SIGXFSZ}) std::signal(number, SIG_IGN);
}

}  // namespace

void Hook::release() {
  // A byte rather than a close: a hung meter's reader may hold a copy of the pipe.
  [[maybe_unused]] const ssize_t written = write(done_.get(), "", 1);
  done_ = Descriptor();
  alarm(0);
}

int run_hook(const std::function<Node()>& open_node,
             const std::function<void(const Node&, Hook&)>& work) {
  drop_inherited_files();
  const pid_t caller = getppid();
  const pid_t self = getpid();
  std::array<int, 2> done{};
  if (pipe2(done.data(), O_CLOEXEC) != 0) return 0;

  if (fork() == 0) {
    close(done[0]);
    detach();
    alarm(kWorkLimitS);
    Hook hook(caller, self, Descriptor(done[1]));
    attempt([&] {
      const Node node = open_node();
      set_log_file(node.config.log_file);
      // Only this child reads the config, as that could hang. It tells the hook how long to wait,
      // so the factor counts only if the config is read within the usual deadline.
      const auto factor = static_cast<char>(node.config.deadline_factor);
      if (factor > 1 && write(done[1], &factor, 1) != 1) log_warning("deadline_factor is lost");
      work(node, hook);
    });
    hook.release();
    alarm(kLogLimitS);
    flush_log();
    _exit(0);
  }
  close(done[1]);
  pollfd finished{done[0], POLLIN, 0};
  char factor = 0;
  if (poll(&finished, 1, kHookWaitMs) == 1 && read(done[0], &factor, 1) == 1 && factor > 1) {
    poll(&finished, 1, (factor - 1) * kHookWaitMs);
  }
  return 0;
}

}  // namespace jobmeter::node
