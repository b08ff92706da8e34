#include "mom_hook/runs/routes.h"

#include "mom_hook/runs/pam_stack.h"

namespace jobmeter::node {

bool has_ssh_route(const Config& config) {
  if (config.ssh_route != RouteSetting::kAuto) return config.ssh_route == RouteSetting::kYes;
  const PamStack stack = read_pam_stack(config.pam_file);
  return stack.has_our_line && !stack.skipping_line;
}

bool has_task_route(const Node& node) {
  const RouteSetting setting = node.config.task_route;
  return setting == RouteSetting::kAuto ? node.scheduler->has_task_route()
                                        : setting == RouteSetting::kYes;
}

void RoutesInPlace::drop_others_from(Run& run) const {
  if (!ssh) run.has_ssh_route = false;
  if (!task && run.task_route == TaskRoute::kService) run.task_route = TaskRoute::kNone;
}

}  // namespace jobmeter::node
