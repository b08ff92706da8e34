#pragma once

// An HTTP server. One thread reads and writes all sockets, and never waits for any, so a slow
// client costs only its connection. Other threads make the answers.

#include <sys/types.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "reconciler/web/message.h"

namespace jobmeter {

// Finds out who asks, and for what. It is called on several threads, and must not throw.
using Responder = std::function<AcceptedRequest(const HttpRequest&)>;

class HttpServer {
 public:
  HttpServer();
  ~HttpServer();

  // Returns the address, such as 127.0.0.1:8431, which tells the port where 0 was asked for.
  std::string listen(const HostAndPort& where, bool loopback_only, Responder responder);
  // The socket's mode is 0660.
  void listen_at_path(const std::string& path, std::optional<gid_t> group, Responder responder);

  // Until SIGTERM or SIGINT. It finishes the answers that are under way, and logs each to stderr.
  void run();

 private:
  class Loop;
  std::unique_ptr<Loop> loop_;
};

}  // namespace jobmeter
