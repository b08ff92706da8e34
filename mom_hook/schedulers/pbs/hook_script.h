#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace jobmeter::node {

// The Python hook for qmgr to import, set to call `program`.
std::string pbs_hook_script(const std::filesystem::path& program,
                            const std::optional<std::filesystem::path>& config_file);

}  // namespace jobmeter::node
