#include "mom_hook/service/ssh_clients.h"

#include <fmt/format.h>
#include <poll.h>
#include <sys/inotify.h>

#include <algorithm>
#include <thread>

#include "mom_hook/system/hosts.h"
#include "mom_hook/system/log.h"

namespace jobmeter::node {
namespace {

// These use ssh to move files, not work.
bool is_file_transfer(const Process& client) {
  const std::string parent = find_process(client.parent).value_or(Process()).name;
  return parent == "scp" || parent == "sftp" || parent == "rsync" || parent == "svn" ||
         parent.starts_with("git");
}

std::set<std::string> destinations_of(const Run& run) {
  std::set<std::string> hosts;
  for (const Counter& counter : run.counters) {
    if (!counter.is_counted()) continue;
    for (const pid_t pid : processes_in(counter.cgroup)) {
      const auto process = find_process(pid);
      if (!process || process->name != "ssh" || is_file_transfer(*process)) continue;
      if (auto host = ssh_destination(command_line_of(pid))) hosts.insert(std::move(*host));
    }
  }
  return hosts;
}

}  // namespace

std::optional<std::string> ssh_destination(const std::vector<std::string>& command_line) {
  constexpr std::string_view kTakeAValue = "BbcDEeFIiJLlmOoPpQRSWw";
  constexpr std::string_view kRunNothing = "GNOQsVW";
  std::optional<std::string> host;
  for (std::size_t i = 1; i < command_line.size(); ++i) {
    const std::string& word = command_line[i];
    if (!word.starts_with('-')) {
      if (host) break;
      host = word.substr(word.rfind('@') + 1);
      continue;
    }
    const std::size_t last_option = std::min(word.find_first_of(kTakeAValue), word.size());
    if (word.substr(0, last_option + 1).find_first_of(kRunNothing) != std::string::npos)
      return std::nullopt;
    if (last_option + 1 == word.size()) ++i;
  }
  return host == "" ? std::nullopt : host;
}

void SshClientWatch::look_at_next() {
  constexpr int kLongestWaitMs = 60'000;
  const bool is_first_look = !starts_;
  if (is_first_look) starts_ = Descriptor(inotify_init1(IN_CLOEXEC | IN_NONBLOCK));
  // Each time, since an upgrade replaces the file.
  inotify_add_watch(starts_.get(), node_.config.ssh_program.c_str(), IN_OPEN);
  pollfd started{starts_.get(), POLLIN, 0};
  poll(&started, 1, is_first_look ? 0 : kLongestWaitMs);
  std::array<char, 4096> events{};
  while (read(starts_.get(), events.data(), events.size()) > 0) continue;
  // The file is opened a moment before the process takes its name.
  std::this_thread::sleep_for(std::chrono::milliseconds(100));
  const std::vector<Run> runs = node_.store.open_runs();
  for (const Run& run : runs) attempt([&] { look_at(run, runs); });
}

void SshClientWatch::look_at(const Run& run, const std::vector<Run>& all) const {
  const auto add_gap = [&](const Run& to, const char* gap) {
    node_.store.update(to.key(), [&](Run& latest) { latest.gaps.insert(gap); });
  };
  const std::set<std::string> destinations = destinations_of(run);
  if (destinations.empty()) return;
  const std::set<std::string> hosts = node_.scheduler->hosts_of(run);
  for (const std::string& host : destinations) {
    if (hosts.empty() || is_one_of(hosts, host).value_or(true)) continue;
    if (!run.gaps.contains(gap::kSshToOtherHost)) {
      log_info(fmt::format("job {} runs ssh to {:.100}, which it does not hold", run.job_id, host));
      add_gap(run, gap::kSshToOtherHost);
    }
    // There it looks like the work of the user's job that holds both nodes.
    for (const Run& other : all) {
      if (other.user == run.user &&
          is_one_of(node_.scheduler->hosts_of(other), host).value_or(false)) {
        add_gap(other, gap::kSshFromOtherJob);
        add_gap(other, gap::kAmbiguousSsh);
      }
    }
  }
}

}  // namespace jobmeter::node
