#pragma once

// The node, or the node image, that is being set up.

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "mom_hook/config/config.h"
#include "mom_hook/setup/added_line.h"

namespace jobmeter::node::setup {

namespace fs = std::filesystem;

class Installer;

// If several schedulers fit a node equally, the last is chosen. If none fits, the first that has a
// usual_home() is.
using Installers = std::vector<const Installer*>;

// Paths are as the running node sees them; only entry() and file() lead into an image.
struct Target {
  fs::path root = "/";
  std::optional<fs::path> config_file;
  Config config;
  const Installer* installer = nullptr;
  bool config_lacks_home = false;  // The hooks would look for the daemon in the wrong place.
  fs::path program_folder;

  bool is_live() const { return root == "/"; }

  // `path` as this process must name it: IMAGE/etc/x for /etc/x. file() also follows a link at its
  // end; neither leaves the image.
  fs::path entry(const fs::path& path) const;
  fs::path file(const fs::path& path) const;

  // Nothing if the file is absent. Throws if it is there but unreadable.
  FileText read(const fs::path& path) const;
  FileText read_upgraded_config() const;
  bool has(const fs::path& path) const { return fs::exists(fs::symlink_status(entry(path))); }

  fs::path node_program() const { return program_folder / "jobmeter-node"; }
  fs::path join_program() const { return program_folder / "jobmeter-join"; }
  fs::path config_path() const { return config_file.value_or(kDefaultConfigFile); }

  // "--config FILE", or nothing for the default file.
  std::vector<std::string> config_option() const;
};

struct TargetRequest {
  Installers installers;
  fs::path root = "/";
  std::optional<fs::path> config_file;
  std::optional<fs::path> scheduler_home;
  bool forgive_config = false;  // Use what can be read of a broken config.
};

// Reads the config and finds the scheduler. Leaves program_folder empty.
Target find_target(const TargetRequest& request);

// The running node as hooks and the service see it: nothing is searched for.
Target live_target(const Config& config, const Installers& installers);

// Whether only root can change `path` or any folder above it.
bool is_roots_alone(const fs::path& path);

}  // namespace jobmeter::node::setup
