#pragma once

// The three ways in which a caller is known. Each is valid on one listener only.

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

// Throws HttpError. May remove its own parameters from `query`.
using Identify = std::function<Identity(const HttpRequest&, QueryParameters& query)>;

// `other_addresses` are those at which callers reach the service through NAT or a tunnel.
Identify by_munge(std::string socket, std::vector<std::string> other_addresses);

Identify by_proxy_header();

// The token comes in the link once, and in a cookie from then on.
Identify by_token(std::string token, std::string user);
std::string random_token();

}  // namespace jobmeter
