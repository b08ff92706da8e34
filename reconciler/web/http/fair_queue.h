#pragma once

#include <algorithm>
#include <cstddef>
#include <deque>
#include <list>
#include <optional>
#include <string>
#include <utility>

namespace jobmeter {

// Work for some threads. Users take turns, and none gets more than half of the threads. It is not
// safe for several threads to use.
template <typename Work>
class FairQueue {
 public:
  explicit FairQueue(std::size_t threads) : threads_(threads) {}

  std::size_t waiting_of(const std::string& user) const {
    const auto found = std::ranges::find(users_, user, &User::name);
    return found == users_.end() ? 0 : found->waiting.size();
  }

  void add(const std::string& user, Work work) {
    auto found = std::ranges::find(users_, user, &User::name);
    if (found == users_.end()) found = users_.insert(users_.end(), {user});
    found->waiting.push_back(std::move(work));
  }

  // The work that may start now, if any. Call finish() when it is done.
  std::optional<Work> start_next() {
    const auto next = std::ranges::find_if(users_, [&](const User& user) {
      return !user.waiting.empty() && user.running < threads_ / 2;
    });
    if (running_ == threads_ || next == users_.end()) return std::nullopt;
    Work work = std::move(next->waiting.front());
    next->waiting.pop_front();
    ++next->running;
    ++running_;
    users_.splice(users_.end(), users_, next);
    return work;
  }

  void finish(const std::string& name) {
    const auto user = std::ranges::find(users_, name, &User::name);
    --running_;
    if (--user->running == 0 && user->waiting.empty()) users_.erase(user);
  }

 private:
  struct User {
    std::string name;
    std::deque<Work> waiting;
    std::size_t running = 0;
  };

  std::size_t threads_;
  std::size_t running_ = 0;
  std::list<User> users_;  // The one whose turn is next comes first.
};

}  // namespace jobmeter
