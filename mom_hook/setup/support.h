#pragma once

// All that a folder below schedulers/ hands to main.cpp.

#include "mom_hook/hooks/events.h"
#include "mom_hook/setup/installer.h"

namespace jobmeter::node {

// A command of jobmeter-node that runs under run_hook().
struct HookCommand {
  std::string_view name;
  void (*work)(const Node&, Hook&, const Arguments&);
  std::string_view summary;
};

struct SchedulerSupport {
  const setup::Installer* installer;
  std::unique_ptr<const Scheduler> (*scheduler)(const Config&);
  std::vector<HookCommand> hooks;
  // The command that a link to jobmeter-node of this name stands for, if links are used.
  std::optional<std::string> (*command_of_link)(const std::string&) = nullptr;
};

}  // namespace jobmeter::node
