#pragma once

// The service's socket. It never waits for a peer, and takes 300 requests a second at most from
// each user.

#include <chrono>
#include <filesystem>
#include <map>
#include <vector>

#include "mom_hook/service/tasks.h"

namespace jobmeter::node {

class Listener {
 public:
  // Replaces whatever an earlier service left at `path`.
  Listener(const std::filesystem::path& path, TaskJoiner& tasks, int deadline_factor);

  // Answers what has come in. Returns after a second at most, or when a signal arrives.
  void serve_once();

 private:
  using Clock = std::chrono::steady_clock;

  struct Connection {
    Descriptor socket;
    Peer peer;
    Clock::time_point accepted;
  };

  void wait_for_peers() const;
  void accept_peers();
  bool is_within_share(uid_t uid);
  bool try_to_answer(const Connection& connection);

  TaskJoiner& tasks_;
  int deadline_factor_;
  Descriptor socket_;
  std::vector<Connection> waiting_;  // Accepted, but their request has not come yet.
  std::map<uid_t, int> accepted_this_second_;
  Clock::time_point second_began_ = Clock::now();
  Clock::time_point last_accepted_ = Clock::now();
};

}  // namespace jobmeter::node
