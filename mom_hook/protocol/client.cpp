#include "mom_hook/protocol/client.h"

#include <poll.h>
#include <sys/socket.h>

#include <array>

#include "mom_hook/protocol/protocol.h"
#include "mom_hook/system/descriptor.h"

namespace jobmeter::node {

sockaddr_un socket_address(const std::string& path) {
  sockaddr_un address{};
  address.sun_family = AF_UNIX;
  path.copy(address.sun_path, kLongestSocketPath);
  return address;
}

bool ask_service(const std::string& socket_path, std::string_view request, int deadline_factor) {
  constexpr timeval kQueueWait = {0, 200'000};  // For room in the service's queue.
  constexpr int kReplyWaitMs = 650;
  const Descriptor connection(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0));
  const sockaddr_un address = socket_address(socket_path);
  pollfd readable{connection.get(), POLLIN, 0};
  if (setsockopt(connection.get(), SOL_SOCKET, SO_SNDTIMEO, &kQueueWait, sizeof kQueueWait) != 0 ||
      connect(connection.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      send(connection.get(), request.data(), request.size(), MSG_NOSIGNAL | MSG_DONTWAIT) < 0 ||
      poll(&readable, 1, kReplyWaitMs * deadline_factor) != 1) {
    return false;
  }
  std::array<char, 16> reply{};
  const ssize_t size = recv(connection.get(), reply.data(), reply.size(), MSG_DONTWAIT);
  return size > 0 && std::string_view(reply.data(), size) == kAccepted;
}

bool service_answers(const std::string& socket_path, int deadline_factor) {
  return ask_service(socket_path, kPingRequest, deadline_factor);
}

}  // namespace jobmeter::node
