#pragma once

#include "mom_hook/setup/support.h"

namespace jobmeter::node {

SchedulerSupport pbs_support();
const setup::Installer& pbs_installer();

// Where the hook's settings are, below server_priv or mom_priv.
inline constexpr const char* kPbsHookSettings = "hooks/jobmeter.HK";
bool is_enabled_hook(const std::optional<std::string>& settings);

}  // namespace jobmeter::node
