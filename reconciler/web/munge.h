#pragma once

// MUNGE credentials, each good for one request to one address. libmunge is loaded when it is first
// needed: it has to be the system's own, and a site that serves nobody need not have it.

#include <sys/types.h>

#include <string>

#include "reconciler/web/message.h"

namespace jobmeter {

// What a credential is bound to. `address` is the service's, such as 10.0.0.1:8431.
std::string binding_of(const HttpRequest& request, const std::string& address);

// An empty `socket` is munged's usual one.
std::string make_credential(const std::string& socket, const std::string& binding);

struct Credential {
  uid_t uid = 0;

  std::string binding;
};

// Throws HttpError: 401 for one that is forged, expired or used up, and 503 without munged.
Credential check_credential(const std::string& socket, const std::string& text);

}  // namespace jobmeter
