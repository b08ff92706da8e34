#pragma once

// The three scripts that slurm.conf names. Slurm drains a node whose Prolog or Epilog fails, and
// fails a task whose TaskProlog does. So these belong to no package, and succeed without jobmeter.

#include "mom_hook/schedulers/slurm/slurm_conf.h"
#include "mom_hook/setup/target.h"

namespace jobmeter::node::setup {

struct HookScript {
  const char* key;  // In slurm.conf.
  const char* path;
};

inline constexpr const char* kHookScriptFolder = "/etc/jobmeter-slurm";
inline constexpr HookScript kProlog = {"Prolog", "/etc/jobmeter-slurm/prolog"};
inline constexpr HookScript kEpilog = {"Epilog", "/etc/jobmeter-slurm/epilog"};
inline constexpr HookScript kTaskProlog = {"TaskProlog", "/etc/jobmeter-slurm/task-prolog"};

SlurmConf slurm_conf_of(const Target& target);

// The paths or patterns that slurm.conf has for the script's key.
std::vector<fs::path> scripts_in_place_of(const SlurmConf& conf, const HookScript& script);

// The files on the target that match `pattern`.
std::vector<fs::path> files_on(const Target& target, const fs::path& pattern);

// Whether Slurm would run `script`: directly, through a link, or from a script of the site's.
bool is_called(const Target& target, const SlurmConf& conf, const HookScript& script);

// Whether `script` exists and calls jobmeter. `uninstall` may leave one that does nothing.
bool is_active(const Target& target, const HookScript& script);

std::string active_script(const Target& target, const HookScript& script);
std::string idle_script();

}  // namespace jobmeter::node::setup
