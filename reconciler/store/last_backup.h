#pragma once

// The link FILE-last-backup, beside the database. A backup only reads the database, and so cannot
// be noted in it.

#include <cstdint>
#include <filesystem>
#include <optional>

namespace jobmeter {

// Does nothing for a caller who may not write the database's folder.
void note_backup(const std::filesystem::path& database, const std::filesystem::path& copy);

struct LastBackup {
  std::filesystem::path copy;
  std::int64_t time = 0;
  bool is_on_same_file_system = false;  // False too if it has been moved since.
};

std::optional<LastBackup> last_backup_of(const std::filesystem::path& database);

}  // namespace jobmeter
