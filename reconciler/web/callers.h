#pragma once

// The three ways in which a caller is known. Each holds on one listener, and nowhere else.

#include <functional>
#include <string>
#include <vector>

#include "reconciler/web/message.h"

namespace jobmeter {

struct Identity {
  std::string user;
  bool is_root = false;  // By MUNGE. It runs the submit checks of others.
  Headers headers;       // For the response.
};

// Throws HttpError. It may take away the part of `query` that was meant for it.
using Identify = std::function<Identity(const HttpRequest&, QueryParameters& query)>;

// `other_addresses` are those at which callers reach the service through NAT or a tunnel.
Identify by_munge(std::string socket, std::vector<std::string> other_addresses);

Identify by_proxy_header();

// The token comes in the link once, and in a cookie from then on.
Identify by_token(std::string token, std::string user);
std::string random_token();

}  // namespace jobmeter
