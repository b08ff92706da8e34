#pragma once

// The files beside the database that the submit check writes. A check may not write the database,
// and must not wait for a reconcile.

#include <sys/types.h>

#include <filesystem>
#include <string>

#include "common/descriptor.h"

namespace jobmeter {

inline constexpr const char* kRefusalLog = "-refusals";
inline constexpr const char* kHoldsFile = "-holds";

std::filesystem::path path_of_check_file(const std::filesystem::path& database, const char* suffix);

// Makes those that are missing, if the caller can. The database's group may write them, if that may
// read the database.
void make_check_files(const std::filesystem::path& database);

// Empty if it cannot be opened. Writes go to its end.
Descriptor open_check_file(const std::filesystem::path& database, const char* suffix,
                           bool to_write);

// The whole lines among the file's last `bytes`.
std::string last_lines(const Descriptor& file, off_t bytes);

}  // namespace jobmeter
