#pragma once

// From the paths that a user gave to the files that they name or contain.

#include <sys/stat.h>

#include <functional>
#include <string>
#include <vector>

#include "reconciler/model/batch.h"

namespace jobmeter {

struct NamedPath {
  std::string path;  // Absolute, or "-".
  Source::Kind kind = Source::Kind::kLog;
};

struct NamedPaths {
  std::vector<NamedPath> readable;  // Logs first.
  std::vector<std::string> failures;
};

NamedPaths resolve_paths(const std::vector<std::string>& log_paths,
                         const std::vector<std::string>& record_paths);

Source regular_file(std::string path, Source::Kind kind, Source::Origin origin,
                    const struct stat& status);

// Nothing if the file is gone.
std::optional<Source> remembered_file(const std::string& path, Source::Kind kind);

struct FoundSources {
  std::vector<std::string> failures;
  std::int64_t noted_count = 0;  // The files that were skipped thanks to the notes.
};

// Calls `found` once for each file, each folder in order of name. Files
// that belong to `database` are left out, and so are those that `notes` show to have been read.
// The notes are changed to what they will be once the others have been read too.
FoundSources for_each_source(const std::vector<NamedPath>& paths, const std::string& database,
                             const std::function<void(Source&)>& found,
                             FolderNotes* notes = nullptr);

}  // namespace jobmeter
