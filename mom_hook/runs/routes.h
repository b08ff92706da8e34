#pragma once

// Whether the routes that catch work outside the job script's descendants are in place. The files
// are read again and again, because configuration management may overwrite them at any time.

#include "mom_hook/runs/node.h"

namespace jobmeter::node {

bool has_ssh_route(const Config& config);
bool has_task_route(const Node& node);

struct RoutesInPlace {
  explicit RoutesInPlace(const Node& node)
      : ssh(has_ssh_route(node.config)), task(has_task_route(node)) {}

  // Takes from `run` each route that is missing now. A route that comes back does not count.
  void drop_others_from(Run& run) const;

  bool ssh;
  bool task;
};

}  // namespace jobmeter::node
