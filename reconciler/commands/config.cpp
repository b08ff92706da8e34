#include "reconciler/commands/config.h"

#include <fmt/format.h>

#include <array>
#include <boost/program_options.hpp>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <system_error>

#include "parsers/text.h"
#include "parsers/values.h"

namespace jobmeter {

Config read_config(const std::optional<std::string>& named) {
  namespace po = boost::program_options;
  std::string path = "/etc/jobmeter/jobmeter.conf";
  const char* const from_environment = std::getenv("JOBMETER_CONFIG");
  if (named || from_environment != nullptr) {
    path = named ? *named : from_environment;
  } else if (!std::filesystem::exists(path)) {
    return {};
  }
  std::ifstream file(path);
  if (!file) throw std::system_error(errno, std::generic_category(), "cannot read " + path);
  if (std::filesystem::is_directory(path)) throw std::runtime_error(path + " is a folder");
  std::ostringstream bytes;
  bytes << file.rdbuf();
  std::istringstream text{std::string(without_byte_order_mark(bytes.str()))};

  constexpr std::array kKeys = {"db", "logs", "records", "cluster", "timezone", "chassis-map"};
  po::options_description keys;
  for (const char* key : kKeys) {
    keys.add_options()(key, po::value<std::vector<std::string>>());
  }
  Config config;
  try {
    for (const po::option& entry : po::parse_config_file(text, keys).options) {
      const std::string_view value = unquoted(entry.value.front());
      if (!value.empty()) config[entry.string_key].emplace_back(value);
    }
  } catch (const po::error& error) {
    throw std::runtime_error(
        fmt::format("{}: {}; the keys are {}", path, error.what(), fmt::join(kKeys, ", ")));
  }
  return config;
}

}  // namespace jobmeter
