#pragma once

// MOM's settings, and the running daemon.

#include <sys/types.h>

#include <optional>
#include <vector>

#include "mom_hook/schedulers/mom/mom_installer.h"

namespace jobmeter::node::setup {

// The value of a setting such as "$job_starter" in the text of MOM's config. The last one stands.
std::optional<std::string> mom_setting(const FileText& config, const std::string& name);
bool mom_flag(const Target& target, const std::string& name, bool usual);

// With -c, MOM reads another file than mom_priv/config, and goes back to mom_priv/config when it is
// reloaded.
bool has_own_config_file(pid_t mom);

using MomVersion = std::vector<std::int64_t>;  // Empty if it is unknown.
MomVersion parse_mom_version(std::string_view text);
MomVersion mom_version(pid_t mom);
bool runs_starter_for_tasks(const MomVersion& version);

// Has MOM read its config again. Returns whether MOM was seen to read the file.
bool reload_mom(const Target& target, pid_t mom);

// Reloads a MOM whose config no longer names a starter. Returns whether it is certain that nothing
// will run that starter again, after waiting a few seconds for the jobs that are starting.
bool make_mom_forget_starter(const Target& target, pid_t mom);

}  // namespace jobmeter::node::setup
