#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "mom_hook/system/descriptor.h"

namespace jobmeter::node {

// "ACTION PATH: what errno says".
std::system_error errno_error(std::string_view action, const std::filesystem::path& path);

// Sorted. Nothing unless the whole folder could be read.
std::optional<std::vector<std::string>> list_folder(const std::filesystem::path& folder);

// The same, where a folder that cannot be read may count as empty.
std::vector<std::string> names_in(const std::filesystem::path& folder);

// Closes every descriptor but the standard three.
void close_inherited_files();

// The functions below throw std::system_error.

enum class Sync { kNo, kYes };

// Readers see the old text or the new. Writers of one file must take turns.
void replace_file(const std::filesystem::path& file, std::string_view text, Sync sync);

// Appends whole lines and syncs them. A torn line that a crash left stays a line of its own.
void append_lines(const std::filesystem::path& file, std::string_view lines);

// Holds an exclusive lock on a folder or a file. The kernel frees it if the process is killed.
class FileLock {
 public:
  // Without `patience` it waits for as long as it takes.
  explicit FileLock(const std::filesystem::path& path,
                    std::optional<std::chrono::milliseconds> patience = std::nullopt);

 private:
  Descriptor file_;
};

}  // namespace jobmeter::node
