#include "reconciler/commands/config.h"

#include <fmt/format.h>

#include <algorithm>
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

  constexpr std::array kKeys = {
      "db",           "logs",          "records", "cluster", "timezone",   "chassis-map",
      "sacct",        "sacct-cluster", "server",  "listen",  "reached-at", "munge-socket",
      "proxy-socket", "proxy-group",   "prefix",  "admin",   "max-rows",   "max-seconds"};
  constexpr std::array kClusterKeys = {"logs", "records", "sacct", "sacct-cluster"};
  constexpr std::string_view kSection = "cluster.";
  const auto refuse = [&](std::string_view cause) {
    return std::runtime_error(
        fmt::format("{}: {}; the keys are {}, and in a section [cluster.NAME] {}", path, cause,
                    fmt::join(kKeys, ", "), fmt::join(kClusterKeys, ", ")));
  };
  Config config{path};
  try {
    for (const po::option& entry : po::parse_config_file(text, {}, true).options) {
      const std::string_view name = entry.string_key;
      const std::size_t dot = name.rfind('.');
      const bool of_cluster = name.starts_with(kSection) && dot > kSection.size();
      const std::string key(of_cluster ? name.substr(dot + 1) : name);
      if ((of_cluster ? std::ranges::count(kClusterKeys, key) : std::ranges::count(kKeys, key)) ==
          0) {
        throw refuse(fmt::format("unrecognised option '{}'", name));
      }
      ConfigKeys& keys =
          of_cluster
              ? config.clusters[std::string(name.substr(kSection.size(), dot - kSection.size()))]
              : config.keys;
      const std::string_view value = unquoted(entry.value.front());
      if (!value.empty()) keys[key].emplace_back(value);
    }
  } catch (const po::error& error) {
    throw refuse(error.what());
  }
  return config;
}

}  // namespace jobmeter
