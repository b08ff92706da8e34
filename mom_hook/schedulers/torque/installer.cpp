#include <fmt/format.h>

#include "mom_hook/schedulers/mom/mom_installer.h"
#include "mom_hook/schedulers/torque/parts.h"
#include "mom_hook/schedulers/torque/torque.h"

namespace jobmeter::node::setup {
namespace {

class TorqueInstaller : public MomInstaller {
 public:
  std::string name() const override { return "Torque"; }
  std::optional<fs::path> usual_home(const Target&) const override { return "/var/spool/torque"; }
  bool is_on(const Target& target) const override { return target.has(mom_priv(target.config)); }
  bool has_job_route(const Target& target) const override { return has_torque_scripts(target); }
  bool has_task_route(const Target& target) const override { return has_starter(target); }

  // A MOM that was built with cgroups makes this folder as it starts.
  std::optional<fs::path> where_it_counts(const Target& target) const override {
    for (const Hierarchy& hierarchy : mounted_hierarchies()) {
      if (target.has(hierarchy.mount_point / "torque")) return hierarchy.mount_point / "torque";
    }
    return std::nullopt;
  }

  bool names_config_file(const Target& target) const override {
    const std::string prologue = target.read(mom_priv(target.config) / "prologue").value_or("");
    return prologue.find("/jobmeter-node' '--config'") != std::string::npos;
  }

  void add_routes(Plan& plan, const Wishes& wishes) const override {
    add_torque_scripts(plan);
    if (is_granted(plan, "task", wishes.task_route, obstacle_to_starter(plan.target))) {
      add_starter(plan);
    } else if (has_starter(plan.target)) {
      remove_starter(plan);
    }
  }

  void remove_routes(Plan& plan) const override {
    remove_starter(plan);
    remove_torque_scripts(plan);
  }

  Findings check_job_route(const Target& target) const override {
    Findings findings =
        compare_with_plan(target, add_torque_scripts, "the prologues and epilogues are in place");
    for (const fs::path& script : unsafe_site_scripts(target)) {
      findings.push_back({Severity::kProblem,
                          script.string() + " is not an executable file that only root can write",
                          "chown root and chmod 500 it"});
    }
    return findings;
  }

  Findings check_task_route(const Target& target) const override {
    const auto obstacle = obstacle_to_starter(target);
    if (!has_starter(target)) {
      return {absent_route("tasks that MOM spawns are not counted", target.config.task_route,
                           obstacle)};
    }
    if (obstacle) {
      return {{Severity::kProblem, *obstacle, fmt::format("{}, which takes it out", kRunInstall)}};
    }
    return compare_with_plan(target, add_starter, "$job_starter is in place");
  }
};

}  // namespace
}  // namespace jobmeter::node::setup

const jobmeter::node::setup::Installer& jobmeter::node::torque_installer() {
  static const setup::TorqueInstaller installer;
  return installer;
}
