#pragma once

#include <chrono>
#include <functional>
#include <string>

#include "reconciler/web/message.h"

namespace jobmeter {

// Sends one request, and throws unless the whole answer has come within `patience`. After
// connecting, it calls `authorize`, if there is one, with the address reached, to get the
// Authorization header.
Response http_exchange(const HostAndPort& server, const HttpRequest& request,
                       const std::function<std::string(const std::string& address)>& authorize,
                       std::chrono::milliseconds patience);

// The same at a Unix socket.
Response http_exchange_at(const std::string& socket_path, const HttpRequest& request,
                          std::chrono::milliseconds patience);

}  // namespace jobmeter
