#pragma once

// Files that are named for a day. Each node adds one a day, so a reconcile must not look at all the
// old ones each time: it keeps a note of each folder.

#include <sys/stat.h>

#include <cstdint>
#include <ctime>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reconciler/model/batch.h"

namespace jobmeter {

// The start of the UTC day in a name such as 20240304.jsonl.
std::optional<std::int64_t> time_in_file_name(std::string_view name);

std::time_t reconcile_time();  // The same for all files.
bool is_named_for_a_past_day(std::string_view name);

struct FolderEntry {
  std::string name;
  std::int64_t inode = 0;
};

bool belongs_in_note(const FolderEntry& entry);
void add_to_note(const FolderEntry& entry, const struct stat& status, FolderNote& note);

// Drops the entries that the open folder's note covers, if the note is still valid, and returns
// their number. Otherwise the note starts anew.
std::int64_t drop_noted_entries(const std::string& folder, int descriptor, FolderNote& note,
                                std::vector<FolderEntry>& entries);

}  // namespace jobmeter
