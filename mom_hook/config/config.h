#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "mom_hook/hardware/hardware_config.h"
#include "mom_hook/protocol/protocol.h"

namespace jobmeter::node {

inline constexpr const char* kDefaultConfigFile = "/etc/jobmeter/node.conf";

// Whether a route into jobs' cgroups is installed. kAuto looks at the file that installs it.
enum class RouteSetting { kAuto, kYes, kNo };

// The keys are described in docs/node.md.
struct Config {
  std::filesystem::path scheduler_home;  // Unless set, the scheduler says.
  std::filesystem::path state_dir = "/var/lib/jobmeter/state";
  std::filesystem::path records_dir = "/var/lib/jobmeter/records";
  std::optional<std::filesystem::path> shared_dir;
  std::optional<std::filesystem::path> cgroup_parent;
  std::filesystem::path sysfs_root = "/sys";
  std::filesystem::path socket = kDefaultSocket;
  std::filesystem::path pam_file = "/etc/pam.d/sshd";
  std::filesystem::path ssh_program = "/usr/bin/ssh";
  std::optional<std::filesystem::path> log_file;
  std::string host;
  bool names_host = false;  // Otherwise `host` is the host name.
  std::optional<std::string> cluster;
  RouteSetting ssh_route = RouteSetting::kAuto;
  RouteSetting task_route = RouteSetting::kAuto;
  std::chrono::seconds sample_interval{30};
  std::chrono::seconds epilogue_wait{120};
  std::chrono::days keep_days{7};
  std::int64_t spool_limit_mb = 256;
  int deadline_factor = 1;
  HardwareConfig hardware;

  std::filesystem::path host_records_dir() const { return records_dir / host; }
};

class BadConfig : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Throws BadConfig, which names the file, the line and the cause.
Config parse_config(std::string_view text, const std::string& file_name);

// Renames the key mom_home to scheduler_home, and changes no other byte. If scheduler_home already
// names the same folder, mom_home is commented out. If it names another, both stay as they are.
std::string upgraded_config(std::string_view text);

// kUpgrade is for the hooks and the service. They run between the unpacking of a package and its
// `install --refresh`, and a job that they did not measure cannot be measured later.
enum class OldKeys { kRefuse, kUpgrade };

// Throws BadConfig. A file that was named must exist. The default file need not.
Config load_config(const std::optional<std::filesystem::path>& file, OldKeys old_keys);

}  // namespace jobmeter::node
