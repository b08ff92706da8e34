#include "mom_hook/service/listener.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <algorithm>

#include "mom_hook/protocol/client.h"

namespace jobmeter::node {
namespace {

using namespace std::chrono_literals;

constexpr int kMostPerUserAndSecond = 300;  // More than a scheduler can spawn.
constexpr int kMostWaitingPerUser = 64;
constexpr std::size_t kMostWaiting = 900;  // Below the usual limit on open files.
constexpr int kMostPerTurn = 100;          // Below the shortest queue that a kernel allows us.

bool has_hung_up(const Descriptor& socket) {
  pollfd state{socket.get(), POLLRDHUP, 0};
  return poll(&state, 1, 0) != 0;
}

}  // namespace

Listener::Listener(const std::filesystem::path& path, TaskJoiner& tasks, int deadline_factor)
    : tasks_(tasks),
      deadline_factor_(deadline_factor),
      socket_(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)) {
  std::filesystem::create_directories(path.parent_path());
  if (std::filesystem::is_socket(path)) std::filesystem::remove(path);
  const sockaddr_un address = socket_address(path);
  if (bind(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      chmod(path.c_str(), 0666) != 0 || listen(socket_.get(), SOMAXCONN) != 0) {
    throw errno_error("cannot listen on", path);
  }
}

void Listener::serve_once() {
  wait_for_peers();
  std::erase_if(waiting_, [&](const Connection& connection) { return try_to_answer(connection); });
  accept_peers();
  if (Clock::now() - second_began_ >= 1s) {
    second_began_ = Clock::now();
    accepted_this_second_.clear();
    tasks_.catch_up();
  }
}

void Listener::wait_for_peers() const {
  std::vector<pollfd> sockets = {{socket_.get(), POLLIN, 0}};
  for (const Connection& connection : waiting_) {
    sockets.push_back({connection.socket.get(), POLLIN, 0});
  }
  poll(sockets.data(), sockets.size(), 1000);
}

void Listener::accept_peers() {
  const bool has_stalled = Clock::now() - last_accepted_ > 2s * deadline_factor_;
  last_accepted_ = Clock::now();
  for (int count = 0; count < kMostPerTurn; ++count) {
    Descriptor socket(accept4(socket_.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
    ucred credentials{};
    socklen_t size = sizeof credentials;
    if (!socket || getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &credentials, &size) != 0) {
      return;
    }
    Connection connection{std::move(socket), {credentials.pid, credentials.uid}, Clock::now()};
    if (!is_within_share(connection.peer.uid)) {
      tasks_.note_missed(connection.peer.uid);
    } else if (!try_to_answer(connection)) {
      waiting_.push_back(std::move(connection));
    }
  }
  // The queue may have overflowed, and there is no telling whose starters it turned away.
  if (has_stalled) tasks_.note_outage();
}

bool Listener::is_within_share(uid_t uid) {
  if (uid == 0) return true;
  const auto is_theirs = [&](const Connection& connection) { return connection.peer.uid == uid; };
  return ++accepted_this_second_[uid] <= kMostPerUserAndSecond && waiting_.size() < kMostWaiting &&
         std::ranges::count_if(waiting_, is_theirs) < kMostWaitingPerUser;
}

// Returns whether the connection is done with.
bool Listener::try_to_answer(const Connection& connection) {
  std::array<char, kLongestRequest> buffer;
  const ssize_t size = recv(connection.socket.get(), buffer.data(), buffer.size(), 0);
  const bool is_silent = size < 0 && errno == EAGAIN;
  if (is_silent && Clock::now() - connection.accepted < 1s * deadline_factor_) return false;
  const std::string_view request(buffer.data(), std::max<ssize_t>(size, 0));

  // A starter that has hung up has started its task, which may have forked or ended since.
  const bool was_waiting = size > 0 && !has_hung_up(connection.socket);
  const auto reply = was_waiting ? answer_request(request, connection.peer, tasks_) : kRefused;
  const bool was_heard =
      send(connection.socket.get(), reply.data(), reply.size(), MSG_NOSIGNAL) > 0 && was_waiting;
  if (!was_heard && request != kPingRequest) tasks_.note_missed(connection.peer.uid);
  return true;
}

}  // namespace jobmeter::node
