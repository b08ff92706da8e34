#pragma once

#include "mom_hook/setup/plan.h"

namespace jobmeter::node::setup {

// kIfPossible leaves a route out with a note where kYes fails.
enum class Wish { kNo, kIfPossible, kYes };

// The job route, which opens and closes runs, is always installed.
struct Wishes {
  Wish task_route = Wish::kIfPossible;
  Wish ssh_route = Wish::kIfPossible;
  bool service = true;
};

// Whether to install the route. An `obstacle` throws under kYes, and is a note under kIfPossible.
bool is_granted(Plan& plan, const char* route, Wish wish,
                const std::optional<std::string>& obstacle);

// The parts that the target has now. Nothing if it has none.
std::optional<Wishes> installed_parts(const Target& target);

// Whether the hooks name a config file while this command was given none.
bool is_installed_with_other_config(const Target& target);

// Plans to rewrite node.conf as upgraded_config() does.
void upgrade_config(Plan& plan);

// Both order their steps so that a job can start or end between any two.
Plan plan_install(const Target& target, const Wishes& wishes);
Plan plan_uninstall(const Target& target);

}  // namespace jobmeter::node::setup
