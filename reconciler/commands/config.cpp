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

#include "parsers/typed_text.h"
#include "reconciler/commands/command.h"
#include "reconciler/output/pdf.h"

namespace jobmeter {
namespace {

// The library knows neither the spaces of pasted text nor comments that begin with ';'.
std::string tidied_config_lines(std::istream& file, const std::string& path) {
  std::ostringstream bytes;
  bytes << file.rdbuf();
  std::istringstream lines(with_plain_line_ends(bytes.str()));
  std::string text;
  int number = 0;
  for (std::string raw; std::getline(lines, raw);) {
    ++number;
    if (raw.find('\0') != std::string::npos)
      throw std::runtime_error(path + " is not plain text: save it as UTF-8");
    const std::string_view line = without_outer_spaces(raw);
    if (line.starts_with(';') || line.starts_with('#')) continue;
    // A path that is cut short there would name another database.
    const std::string_view setting = line.substr(0, line.find('#'));
    const std::string_view trimmed = without_outer_spaces(setting);
    if (setting != line && setting == trimmed) {
      throw std::runtime_error(fmt::format(
          "{}:{}: a value cannot hold '#'; put a space before a comment", path, number));
    }
    text.append(trimmed) += '\n';
  }
  return text;
}

}  // namespace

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
  std::istringstream text(tidied_config_lines(file, path));

  constexpr std::array kKeys = {"db",           "logs",         "records",       "cluster",
                                "timezone",     "chassis-map",  "sacct",         "sacct-cluster",
                                "sacct-folder", "server",       "listen",        "reached-at",
                                "munge-socket", "proxy-socket", "proxy-group",   "prefix",
                                "admin",        "max-rows",     "max-seconds",   "sync",
                                "enforce",      "qstat",        "qstat-server",  "qstat-folder",
                                "sendmail",     "mail-from",    "mail-domain",   "mail-admin",
                                "notice-hook",  "web-url",      "pdf-converter", "close-day"};
  constexpr std::array kClusterKeys = {"logs", "records", "sacct", "sacct-cluster",
                                       "sync", "enforce", "qstat", "qstat-server"};
  constexpr std::string_view kSection = "cluster.";
  const auto refuse = [&](std::string_view cause) {
    return std::runtime_error(
        fmt::format("{}: {}; the keys are {}, and in a section [cluster.NAME] {}", path, cause,
                    fmt::join(kKeys, ", "), fmt::join(kClusterKeys, ", ")));
  };
  Config config{path};
  try {
    for (const po::option& entry : po::parse_config_file(text, {}, true).options) {
      const std::string_view name = without_outer_spaces(entry.string_key);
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
      const std::string_view value = setting_value(entry.value.front());
      if (!value.empty()) keys[key].emplace_back(value);
    }
  } catch (const po::error& error) {
    throw refuse(error.what());
  }
  return config;
}

std::string last_value(const ConfigKeys& keys, const std::string& key) {
  const auto found = keys.find(key);
  return found == keys.end() || found->second.empty() ? "" : found->second.back();
}

std::string pdf_converter_in(const Config& config) {
  const std::string named = last_value(config.keys, "pdf-converter");
  return named.empty() ? kUsualPdfConverter : named;
}

bool says_yes(const ConfigKeys& keys, const std::string& key) {
  const std::string value = last_value(keys, key);
  if (value.empty()) return false;
  if (const auto yes = parse_yes_no(value)) return *yes;
  throw UsageError(fmt::format("the config key {} takes yes or no, not '{}'", key, value));
}

}  // namespace jobmeter
