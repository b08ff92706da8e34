#pragma once

#include <filesystem>

namespace jobmeter {

// Whether the database can be opened without being migrated first. Throws if it cannot be read.
bool has_current_schema(const std::filesystem::path& path);

}  // namespace jobmeter
