#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace jobmeter {

using ConfigKeys = std::map<std::string, std::vector<std::string>>;

struct Config {
  std::string path;  // Empty if there is no file.
  ConfigKeys keys;
  std::map<std::string, ConfigKeys> clusters;  // The sections [cluster.NAME].
};

// Reads `named`, else $JOBMETER_CONFIG, else /etc/jobmeter/jobmeter.conf if that exists.
Config read_config(const std::optional<std::string>& named);

}  // namespace jobmeter
