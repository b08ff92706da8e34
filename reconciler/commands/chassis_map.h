#pragma once

#include <string>

#include "reconciler/analysis/slow_node_report.h"

namespace jobmeter {

// Reads a CSV file of hosts and their chassis. Errors name the file and the line.
ChassisMap read_chassis_map(const std::string& path);

}  // namespace jobmeter
