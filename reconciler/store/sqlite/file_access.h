#pragma once

// Who may read the database and the files beside it. Each file is made for its owner alone, and
// opened to a group only once it belongs to that group.

#include <sys/stat.h>

#include <filesystem>

#include "common/descriptor.h"

namespace jobmeter {

// Where a link leads, even if nothing is there yet. SQLite puts its side files beside that.
std::filesystem::path real_path(const std::filesystem::path& path);

// Open for writing. Empty, with errno set, if the name is taken or the file cannot be made.
Descriptor make_private_file(const std::filesystem::path& path);

// Gives the file the owner and group of `model`, and those of its permissions that are in `kept`.
// False if the caller may not change the file's owner. A group other than the model's then gets
// nothing.
bool copy_access(const Descriptor& file, const std::filesystem::path& model, mode_t kept);

// Makes the empty file of a new database, or takes the access of "others" off an existing file.
// Unless the site chose a group, the service's group may read the file, if the caller can arrange
// that.
void make_database_file(const std::filesystem::path& path);

// Makes the -wal and -shm files that are missing. SQLite would give them the caller's own group,
// unless that is root.
void make_side_files(const std::filesystem::path& database);

// SQLite would apply leftover side files to the next database at that path.
void remove_side_files(const std::filesystem::path& database);

// The file, and those of SQLite's beside it.
void close_to_others(const std::filesystem::path& database);

// Renames a finished file so that a power cut leaves the old one or the whole new one.
void rename_durably(const Descriptor& file, const std::filesystem::path& from,
                    const std::filesystem::path& to);

// Writers take turns for a whole command, not for a transaction: a reconcile has many.
class WriterLock {
 public:
  struct Kind {
    const char* suffix;
    const char* deed;
  };
  static constexpr Kind kOfDatabase = {"-lock", "writes"};
  static constexpr Kind kOfNotices = {"-notices-lock", "sends the notices of"};

  explicit WriterLock(const std::filesystem::path& database, Kind kind = kOfDatabase);

  // Whether another process is writing the database just now.
  static bool is_held(const std::filesystem::path& database);

 private:
  Descriptor file_;
};

}  // namespace jobmeter
