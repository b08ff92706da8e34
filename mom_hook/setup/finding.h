#pragma once

#include <string>
#include <vector>

#include "mom_hook/setup/target.h"

namespace jobmeter::node::setup {

// With a problem, measurements are being lost or jobs are at risk. With a warning, they may be.
enum class Severity { kOk, kWarning, kProblem };

struct Finding {
  Severity severity = Severity::kOk;
  std::string text;
  std::string remedy;
};

using Findings = std::vector<Finding>;

// route_checks.cpp
Findings check_job_route(const Target& target);
Findings check_task_route(const Target& target);
Findings check_ssh_route(const Target& target);
Findings check_service(const Target& target);

// system_checks.cpp
Findings check_config_file(const Target& target);
Findings check_cgroups(const Target& target);
Findings check_mom(const Target& target);
Findings check_clock(const Target& target);

// `properties` is the output of `systemctl show`.
Findings judge_mom_unit(const std::string& unit, std::string_view properties);

// folder_checks.cpp
Findings check_local_folders(const Target& target);
Findings check_shared_folder(const Target& target);

}  // namespace jobmeter::node::setup
