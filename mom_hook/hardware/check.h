#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "mom_hook/hardware/hardware_config.h"

namespace jobmeter::node {

// `jobmeter-node check`. Prints one line and returns a Nagios exit code, for wrong usage too.
int run_check(const HardwareConfig& config, const std::filesystem::path& state_dir,
              std::span<const std::string> args);

}  // namespace jobmeter::node
