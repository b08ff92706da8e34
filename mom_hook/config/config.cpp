#include "mom_hook/config/config.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>
#include <set>
#include <sstream>

#include "mom_hook/system/files.h"
#include "mom_hook/system/hosts.h"
#include "mom_hook/system/words.h"
#include "parsers/text.h"
#include "parsers/typed_text.h"

namespace jobmeter::node {
namespace {

namespace fs = std::filesystem;
namespace po = boost::program_options;

constexpr std::string_view kOldHomeKey = "mom_home";
constexpr const char* kOldHomeKeyAdvice =
    "mom_home is now called scheduler_home: run `jobmeter-node install --refresh` or, if both are "
    "set, take mom_home out";

// Hooks start in whatever folder the scheduler chooses, so a relative path would mean several
// places.
fs::path absolute_path(const std::string& key, const std::string& value) {
  if (!value.starts_with('/')) throw std::invalid_argument(key + " must be an absolute path");
  const fs::path path = fs::path(value).lexically_normal();
  return path.has_filename() ? path : path.parent_path();
}

fs::path socket_path(const std::string& value) {
  if (value.size() > kLongestSocketPath) {
    throw std::invalid_argument(fmt::format("socket has over {} characters", kLongestSocketPath));
  }
  return absolute_path("socket", value);
}

std::string host_name(const std::string& value) {
  if (value.starts_with('.') || value.find_first_of("/ \t") != std::string::npos) {
    throw std::invalid_argument("host must be a host name");
  }
  return value;
}

int whole_number(const std::string& key, const std::string& value, int lowest,
                 int highest = 1'000'000) {
  const auto number = to_integer(value);
  if (!number || *number < lowest || *number > highest) {
    throw std::invalid_argument(
        fmt::format("{} must be a whole number from {} to {}", key, lowest, highest));
  }
  return static_cast<int>(*number);
}

RouteSetting route_setting(const std::string& key, const std::string& value) {
  if (boost::iequals(value, "auto")) return RouteSetting::kAuto;
  if (const auto yes = parse_yes_no(value)) return *yes ? RouteSetting::kYes : RouteSetting::kNo;
  throw std::invalid_argument(key + " must be auto, yes or no");
}

void set_key(Config& config, const std::string& key, const std::string& value) {
  using std::chrono::days, std::chrono::seconds;
  // clang-format off
  if (key == "scheduler_home") config.scheduler_home = absolute_path(key, value);
  else if (key == "state_dir") config.state_dir = absolute_path(key, value);
  else if (key == "records_dir") config.records_dir = absolute_path(key, value);
  else if (key == "shared_dir") config.shared_dir = absolute_path(key, value);
  else if (key == "cgroup_parent") config.cgroup_parent = absolute_path(key, value);
  else if (key == "sysfs_root") config.sysfs_root = absolute_path(key, value);
  else if (key == "pam_file") config.pam_file = absolute_path(key, value);
  else if (key == "ssh_program") config.ssh_program = absolute_path(key, value);
  else if (key == "log_file") config.log_file = absolute_path(key, value);
  else if (key == "socket") config.socket = socket_path(value);
  else if (key == "host") config.host = host_name(value);
  else if (key == "cluster") config.cluster = value;
  else if (key == "ssh_route") config.ssh_route = route_setting(key, value);
  else if (key == "task_route") config.task_route = route_setting(key, value);
  else if (key == "sample_interval_s") config.sample_interval = seconds(whole_number(key, value, 1));
  else if (key == "epilogue_wait_s") config.epilogue_wait = seconds(whole_number(key, value, 0));
  else if (key == "keep_days") config.keep_days = days(whole_number(key, value, 1));
  else if (key == "spool_limit_mb") config.spool_limit_mb = whole_number(key, value, 1);
  else if (key == "deadline_factor") config.deadline_factor = whole_number(key, value, 1, kHighestDeadlineFactor);
  else if (std::ranges::count(kHardwareKeys, key) > 0) set_hardware_key(config.hardware, key, value);
  else throw std::invalid_argument("there is no key called " + key);
  // clang-format on
}

// The library's errors carry no line number, so it is given one line at a time.
std::optional<std::pair<std::string, std::string>> parse_setting(std::string_view line) {
  line = without_outer_spaces(line);
  if (line.starts_with(';')) return std::nullopt;
  std::istringstream stream{std::string(line)};
  try {
    const po::options_description any_key;
    const auto found = po::parse_config_file(stream, any_key, true).options;
    if (found.empty()) return std::nullopt;
    return std::pair(std::string(without_outer_spaces(found[0].string_key)),
                     std::string(setting_value(found[0].value.at(0))));
  } catch (const po::error&) {
    throw std::invalid_argument("expected key = value");
  }
}

// Nothing unless `line` sets `key`. A mistake in the line is for parse_config() to report.
std::optional<std::string> value_of(std::string_view key, std::string_view line) {
  try {
    const auto setting = parse_setting(line);
    return setting && setting->first == key ? std::optional(setting->second) : std::nullopt;
  } catch (const std::invalid_argument&) {
    return std::nullopt;
  }
}

}  // namespace

std::string upgraded_config(std::string_view text) {
  auto lines = split(text, "\r\n");
  fs::path home;
  for (const std::string_view line : lines) {
    if (home.empty()) home = value_of("scheduler_home", line).value_or("");
  }
  std::string upgraded(text);
  std::ranges::reverse(lines);  // An edit then moves no line that is still to come.
  for (const std::string_view line : lines) {
    const auto old_home = value_of(kOldHomeKey, line);
    if (!old_home) continue;
    const std::size_t at = line.data() - text.data() + line.find(kOldHomeKey);
    if (home.empty() || old_home->empty()) {
      upgraded.replace(at, kOldHomeKey.size(), "scheduler_home");
    } else if (home / "" == fs::path(*old_home) / "") {
      upgraded.insert(at, "#");
    }
  }
  return upgraded;
}

Config parse_config(std::string_view text, const std::string& file_name) {
  if (text.find('\0') != std::string_view::npos) {
    throw BadConfig(file_name + " is not plain text: save it as UTF-8");
  }
  Config config;
  std::set<std::string> seen;
  int line_number = 0;
  const std::string lines = with_plain_line_ends(text);
  for (const std::string_view line : split_lines(lines)) {
    ++line_number;
    try {
      const auto setting = parse_setting(line);
      if (!setting || setting->second.empty()) continue;
      const auto& [key, value] = *setting;
      if (key == kOldHomeKey) throw std::invalid_argument(kOldHomeKeyAdvice);
      if (!seen.insert(key).second) throw std::invalid_argument(key + " is set twice");
      set_key(config, key, value);
    } catch (const std::invalid_argument& error) {
      throw BadConfig(fmt::format("{}:{}: {}", file_name, line_number, printable(error.what())));
    }
  }
  config.names_host = !config.host.empty();
  if (!config.names_host) config.host = this_host();
  config.hardware.sysfs_root = config.sysfs_root;
  config.hardware.deadline_factor = config.deadline_factor;
  return config;
}

Config load_config(const std::optional<fs::path>& file, OldKeys old_keys) {
  const fs::path path = file.value_or(kDefaultConfigFile);
  const auto text = read_file(path);
  if (!text && (file || errno != ENOENT)) {
    throw BadConfig(errno_error("cannot read", path).what());
  }
  const std::string written = text.value_or("");
  return parse_config(old_keys == OldKeys::kUpgrade ? upgraded_config(written) : written, path);
}

}  // namespace jobmeter::node
