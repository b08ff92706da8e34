// Any bytes on the service's socket get one of the two replies, and whatever is taken for a job id
// is safe in a file's name.

#include <cstdint>
#include <cstdlib>

#include "mom_hook/protocol/protocol.h"
#include "mom_hook/runs/run.h"
#include "mom_hook/schedulers/mom/mom.h"
#include "mom_hook/service/requests.h"

namespace jobmeter::node {
namespace {

class CheckingActions : public RequestActions {
 public:
  bool join(const Peer&, const std::string& job_id) override {
    const std::string key = run_key(job_id, 1);
    if (key.size() > 200 || key[0] == '.' || key.find('/') != std::string::npos) std::abort();
    const auto stored = parse_run(serialize(Run{.job_id = job_id}));
    if (!stored || stored->job_id != job_id) std::abort();
    return find_job_file({"35-1.head.JB"}, job_id).has_value();
  }

  bool catch_up() override { std::abort(); }  // The peer is not root.
};

}  // namespace
}  // namespace jobmeter::node

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace jobmeter::node;
  CheckingActions actions;
  const std::string bytes(reinterpret_cast<const char*>(data), size);
  // The second request spares a short run from having to guess the verb.
  for (const std::string& request : {bytes, std::string(kJoinRequest) + bytes}) {
    const std::string_view reply = answer_request(request, {.pid = 100, .uid = 500}, actions);
    if (reply != kAccepted && reply != kRefused) std::abort();
  }
  return 0;
}
