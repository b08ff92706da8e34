#include "mom_hook/runs/routes.h"

#include <algorithm>

#include "mom_hook/system/files.h"
#include "mom_hook/system/words.h"

namespace jobmeter::node {
namespace {

bool mentions(std::string_view line, std::string_view word) {
  return line.substr(0, line.find('#')).find(word) != std::string_view::npos;
}

}  // namespace

bool has_ssh_route(const Config& config) {
  if (config.ssh_route != RouteSetting::kAuto) return config.ssh_route == RouteSetting::kYes;
  const std::string stack = read_file(config.pam_file).value_or("");
  return std::ranges::any_of(split(stack, '\n'), [](std::string_view line) {
    return mentions(line, "jobmeter") && mentions(line, "--pam");
  });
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
