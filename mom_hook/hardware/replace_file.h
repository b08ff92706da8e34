#pragma once

#include <filesystem>
#include <string_view>

namespace jobmeter::node {

// Readers see the old text or the new, never a part. Throws std::system_error.
void replace_file(const std::filesystem::path& file, std::string_view text);

}  // namespace jobmeter::node
