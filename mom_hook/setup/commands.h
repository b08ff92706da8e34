#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "mom_hook/setup/target.h"

namespace jobmeter::node {

// Each returns the exit status, and throws UsageError for wrong usage.
int run_install(const setup::Installers& installers,
                const std::optional<std::filesystem::path>& config_file,
                const std::vector<std::string>& args);
int run_uninstall(const setup::Installers& installers,
                  const std::optional<std::filesystem::path>& config_file,
                  const std::vector<std::string>& args);
int run_doctor(const setup::Installers& installers,
               const std::optional<std::filesystem::path>& config_file,
               const std::vector<std::string>& args);

}  // namespace jobmeter::node
