#pragma once

// Any user may send any bytes to the socket. This is all that is done with them.

#include <sys/types.h>

#include <string>
#include <string_view>

namespace jobmeter::node {

// From the kernel, never from the request.
struct Peer {
  pid_t pid = 0;
  uid_t uid = 0;
};

class RequestActions {
 public:
  virtual ~RequestActions() = default;

  // `job_id` is well formed, but only a claim.
  virtual bool join(const Peer& peer, const std::string& job_id) = 0;

  // Writes down the gaps that are known so far. Only root can ask for it.
  virtual bool catch_up() = 0;
};

std::string_view answer_request(std::string_view request, const Peer& peer,
                                RequestActions& actions);

}  // namespace jobmeter::node
