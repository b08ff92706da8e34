#pragma once

// Whether the routes that catch work outside the job script's descendants are in place. The files
// are read again and again, because configuration management may overwrite them at any time.

#include "mom_hook/config/config.h"
#include "mom_hook/runs/run.h"

namespace jobmeter::node {

bool has_ssh_route(const Config& config);
bool has_task_route(const Config& config);
bool has_pbs_hook(const Config& config);

struct RoutesInPlace {
  explicit RoutesInPlace(const Config& config)
      : ssh(has_ssh_route(config)), starter(has_task_route(config)) {}

  // A run has a route only if it has had it throughout.
  void drop_others_from(Run& run) const;

  bool ssh;
  bool starter;
};

}  // namespace jobmeter::node
