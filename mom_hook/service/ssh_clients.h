#pragma once

// What a job starts over ssh on a host that it does not hold is never counted for it. Only the
// node that it leaves from can tell whose work that is, by finding the ssh client in the job.

#include "mom_hook/runs/node.h"

namespace jobmeter::node {

// The host in ssh's command line, if it is asked to run something there.
std::optional<std::string> ssh_destination(const std::vector<std::string>& command_line);

class SshClientWatch {
 public:
  explicit SshClientWatch(const Node& node) : node_(node) {}

  // Sleeps until anybody starts ssh, or for a minute, and then looks at the jobs' clients.
  void look_at_next();

 private:
  void look_at(const Run& run, const std::vector<Run>& all) const;

  const Node& node_;
  Descriptor starts_;
};

}  // namespace jobmeter::node
