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

// The last value of a key, or "".
std::string last_value(const ConfigKeys& keys, const std::string& key);

std::string pdf_converter_in(const Config& config);

// Whether a key says yes, true, on or 1, in any case. Throws UsageError if the value is neither a
// yes nor a no. An absent key says no.
bool says_yes(const ConfigKeys& keys, const std::string& key);

}  // namespace jobmeter
