#include "mom_hook/service/service.h"

#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>
#include <thread>

#include "mom_hook/runs/sample.h"
#include "mom_hook/service/copier.h"
#include "mom_hook/service/listener.h"
#include "mom_hook/service/ssh_clients.h"
#include "mom_hook/system/log.h"

namespace jobmeter::node {
namespace {

volatile std::sig_atomic_t stop_requested = 0;

// A child process that does one thing over and over.
class Worker {
 public:
  Worker(std::string name, std::chrono::seconds interval, std::function<void()> round)
      : name_(std::move(name)), interval_(interval), round_(std::move(round)) {}

  void keep_running() {
    if (pid_ > 0 && waitpid(pid_, nullptr, WNOHANG) == 0) return;
    if (pid_ > 0) log_warning(fmt::format("the {} hung or died, and is started again", name_));
    const bool is_restart = pid_ != 0;
    const pid_t service = getpid();
    flush_log();
    pid_ = fork();
    if (pid_ == 0) work(service, is_restart);
  }

 private:
  [[noreturn]] void work(pid_t service, bool is_restart) const {
    constexpr unsigned kRoundLimitS = 300;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != service) _exit(0);
    for (const int number : {SIGTERM, SIGINT}) std::signal(number, SIG_DFL);
    // A worker that is stuck in the kernel must not keep the service's lock and socket.
    close_inherited_files();
    if (is_restart) std::this_thread::sleep_for(interval_);
    while (true) {
      const auto began = std::chrono::steady_clock::now();
      alarm(kRoundLimitS);
      attempt(round_);
      flush_log();
      alarm(0);
      std::this_thread::sleep_until(began + interval_);
    }
  }

  std::string name_;
  std::chrono::seconds interval_;
  std::function<void()> round_;
  pid_t pid_ = 0;
};

FileLock lock_as_only_service(const Node& node) {
  try {
    return node.store.lock(Lock::kService, std::chrono::seconds(1));
  } catch (const std::system_error& error) {
    if (error.code() != std::errc::operation_would_block) throw;
    throw std::runtime_error("a service is already running on " + node.config.state_dir.string());
  }
}

}  // namespace

void serve(const Node& node) {
  for (const int number : {SIGTERM, SIGINT}) std::signal(number, [](int) { stop_requested = 1; });
  std::signal(SIGCHLD, SIG_DFL);
  node.store.prepare();
  const FileLock only_service = lock_as_only_service(node);
  TaskJoiner tasks(node);
  Listener listener(node.config.socket, tasks, node.config.deadline_factor);
  tasks.catch_up();

  Copier copier(node);
  SshClientWatch ssh_clients(node);
  std::vector<Worker> workers;
  workers.emplace_back("sampler", node.config.sample_interval, [&] {
    node.store.prepare();
    take_sample(node);
  });
  workers.emplace_back("watch on ssh", std::chrono::seconds(1),
                       [&] { ssh_clients.look_at_next(); });
  if (node.config.shared_dir) {
    workers.emplace_back("copier", node.config.sample_interval, [&] { copier.copy(); });
  }
  log_info(fmt::format("serving on {}", node.config.socket.string()));
  while (stop_requested == 0) {
    for (Worker& worker : workers) worker.keep_running();
    listener.serve_once();
    flush_log();
  }
}

}  // namespace jobmeter::node
