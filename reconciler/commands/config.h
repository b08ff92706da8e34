#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace jobmeter {

using Config = std::map<std::string, std::vector<std::string>>;

// Reads `named`, else $JOBMETER_CONFIG, else /etc/jobmeter/jobmeter.conf if that exists.
Config read_config(const std::optional<std::string>& named);

}  // namespace jobmeter
