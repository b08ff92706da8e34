#pragma once

// Small files of /sys and /proc. Any of them may be absent, so failing to read one is no error.

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace jobmeter::node::sysfs {

inline constexpr std::size_t kLargestFile = 4 << 20;

// Up to about `limit` bytes, without the white space around them.
std::optional<std::string> read_text(const std::filesystem::path& file,
                                     std::size_t limit = kLargestFile);

// A number from 0 to 2^63 - 1 that is all of `text` but for white space.
std::optional<std::int64_t> parse_number(std::string_view text);

// The number that is the first word of `file`.
std::optional<std::int64_t> read_number(const std::filesystem::path& file);

// The entries of `directory` whose names begin with `prefix`, sorted.
std::vector<std::filesystem::path> list(const std::filesystem::path& directory,
                                        std::string_view prefix);

bool present(const std::filesystem::path& file);

}  // namespace jobmeter::node::sysfs
