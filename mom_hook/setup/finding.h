#pragma once

#include <string>
#include <vector>

#include "common/findings.h"
#include "mom_hook/setup/plan.h"

namespace jobmeter::node::setup {

// route_checks.cpp
inline constexpr const char* kRunInstall = "run `jobmeter-node install`";
// A part is in order if installing it again would change nothing.
Findings compare_with_plan(const Target& target, void (*add_part)(Plan&), std::string all_well);
Finding absent_route(const char* consequence, RouteSetting setting,
                     const std::optional<std::string>& obstacle);
Findings check_ssh_route(const Target& target);
Findings check_service(const Target& target);

// system_checks.cpp
Findings check_config_file(const Target& target);
Findings check_cgroups(const Target& target);
Findings check_daemon(const Target& target);
Findings check_clock(const Target& target);

// `properties` is the output of `systemctl show`.
Findings judge_mom_unit(const std::string& unit, std::string_view properties);

// folder_checks.cpp
Findings check_local_folders(const Target& target);
Findings check_shared_folder(const Target& target);

}  // namespace jobmeter::node::setup
