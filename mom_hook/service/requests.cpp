#include "mom_hook/service/requests.h"

#include "mom_hook/protocol/protocol.h"
#include "mom_hook/runs/run.h"

namespace jobmeter::node {

std::string_view answer_request(std::string_view request, const Peer& peer,
                                RequestActions& actions) {
  bool accepted = false;
  if (request == kPingRequest) {
    accepted = peer.uid != 0 || actions.catch_up();
  } else if (request.starts_with(kJoinRequest)) {
    const std::string_view job_id = request.substr(kJoinRequest.size());
    accepted = is_valid_job_id(job_id) && actions.join(peer, std::string(job_id));
  }
  return accepted ? kAccepted : kRefused;
}

}  // namespace jobmeter::node
