#pragma once

// From the settings that Slurm has to those that are wanted, and back to those of the site.

#include <string>
#include <vector>

#include "reconciler/schedulers/slurm/wanted_limits.h"

namespace jobmeter {

struct SlurmNames {
  std::string cluster;
  std::string remote_cluster;  // The same, or empty for the local one.
};

std::vector<LimitStep> steps_towards(const WantedLimits& wanted, const LimitRequest& request,
                                     const Controller& controller, const Associations& associations,
                                     const SlurmNames& names, Notes& notes);

// `values` are by the names of the settings. An empty one clears its setting.
std::vector<CommandLine> commands_to_set(const AssociationName& association,
                                         const SettingValues& values, const std::string& cluster);

CommandLine command_to_move(const std::string& job_id, const std::string& qos,
                            const SlurmNames& names);

}  // namespace jobmeter
