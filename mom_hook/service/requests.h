#pragma once

// Any user may send any bytes to the socket. Only answer_request() looks at those bytes.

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

  // Adds a gap to each run that may have lost a task. Only root can ask for this.
  virtual bool catch_up() = 0;
};

std::string_view answer_request(std::string_view request, const Peer& peer,
                                RequestActions& actions);

}  // namespace jobmeter::node
