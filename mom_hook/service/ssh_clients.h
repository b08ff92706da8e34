#pragma once

// If a job on n1 runs `ssh n9 work`, and n9 is not one of its nodes, n9 cannot tell whose work that
// is. So n1 looks for ssh clients in its jobs, and gives such a job the gap ssh_to_other_host.

#include "mom_hook/runs/node.h"

namespace jobmeter::node {

// The host in ssh's command line, if ssh is to run something there.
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
