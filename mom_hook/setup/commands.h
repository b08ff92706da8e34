#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace jobmeter::node {

// Each returns the exit status, and throws UsageError for wrong usage.
int run_install(const std::optional<std::filesystem::path>& config_file,
                const std::vector<std::string>& args);
int run_uninstall(const std::optional<std::filesystem::path>& config_file,
                  const std::vector<std::string>& args);
int run_doctor(const std::optional<std::filesystem::path>& config_file,
               const std::vector<std::string>& args);

}  // namespace jobmeter::node
