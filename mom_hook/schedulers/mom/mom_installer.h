#pragma once

// Finding MOM, for the installers of Torque and PBS.

#include "mom_hook/schedulers/mom/mom.h"
#include "mom_hook/setup/installer.h"

namespace jobmeter::node::setup {

// MOM, and those of its forks that have yet to become a job or a task.
std::vector<Process> processes_named_mom();
bool is_named_mom(pid_t pid);

// Nothing for an image.
std::optional<pid_t> running_mom(const Target& target);

class MomInstaller : public Installer {
 public:
  std::string daemon_name() const override { return "pbs_mom"; }
  std::string daemon_title() const override { return "MOM"; }
  fs::path landmark(const Config& config) const override { return mom_priv(config); }
  fs::path search_home(const Target& target, const fs::path& usual) const override;
  std::optional<pid_t> running_daemon(const Target& target) const override {
    return running_mom(target);
  }
};

}  // namespace jobmeter::node::setup
