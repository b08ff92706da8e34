#include "reconciler/pipeline/sources.h"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/compile.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <memory>
#include <set>

#include "reconciler/model/calendar.h"
#include "reconciler/pipeline/day_files.h"

namespace jobmeter {
namespace {

namespace fs = std::filesystem;

std::string cannot_read(const std::string& path) {
  return fmt::format("cannot read {}: {}", path, std::strerror(errno));
}

void resolve(const std::string& given, Source::Kind kind, NamedPaths& paths) {
  if (given == "-") return paths.readable.push_back({given, kind});
  if (faccessat(AT_FDCWD, given.c_str(), R_OK, AT_EACCESS) != 0) {
    return paths.failures.push_back(cannot_read(given));
  }
  // A pipe such as /dev/fd/63 has no other name.
  const bool has_real_name = fs::is_regular_file(given) || fs::is_directory(given);
  paths.readable.push_back({has_real_name ? fs::canonical(given) : fs::absolute(given), kind});
}

bool is_of_a_past_day(std::string_view path, const struct stat& status) {
  return status.st_mtim.tv_sec < reconcile_time() - kDayS ||
         is_named_for_a_past_day(path.substr(path.rfind('/') + 1));
}

Source regular_file(std::string path, Source::Kind kind, Source::Origin origin,
                    const struct stat& status) {
  const bool is_complete = is_of_a_past_day(path, status);
  return {std::move(path),
          kind,
          origin,
          status.st_size,
          fmt::format(FMT_COMPILE("{} {} {}.{} {}.{}"), status.st_ino, status.st_size,
                      status.st_mtim.tv_sec, status.st_mtim.tv_nsec, status.st_ctim.tv_sec,
                      status.st_ctim.tv_nsec),
          is_complete};
}

class SourceFinder {
 public:
  SourceFinder(const std::vector<NamedPath>& paths, const std::string& database,
               const std::function<void(Source&)>& found, FolderNotes* notes)
      : database_(fs::weakly_canonical(database)), found_(found), notes_(notes) {
    for (const NamedPath& named : paths) named_.insert(named.path);
  }

  void visit(const NamedPath& named) {
    struct stat status {};
    if (named.path != "-" && stat(named.path.c_str(), &status) != 0) {
      failures.push_back(cannot_read(named.path));
    } else if (S_ISDIR(status.st_mode)) {
      visit_folder(named.path, named.kind, status);
    } else if (visited_.insert(named.path).second) {
      Source source = S_ISREG(status.st_mode)
                          ? regular_file(named.path, named.kind, Source::Origin::kNamed, status)
                          : Source{named.path, named.kind, Source::Origin::kNamed};
      found_(source);
    }
  }

  std::vector<std::string> failures;
  std::int64_t noted_count = 0;

 private:
  // Files are looked up from their open folder, as a run that finds nothing new does little else.
  void visit_folder(const std::string& folder, Source::Kind kind, struct stat status) {
    if (!folders_.emplace(status.st_dev, status.st_ino, kind).second) return;
    const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(folder.c_str()), closedir);
    if (!listing) return failures.push_back(cannot_read(folder));
    std::vector<FolderEntry> entries = entries_in(listing.get(), folder);
    FolderNote* const note =
        notes_ != nullptr && kind == Source::Kind::kNodeRecords ? &(*notes_)[folder] : nullptr;
    if (note != nullptr)
      noted_count += drop_noted_entries(folder, dirfd(listing.get()), *note, entries);
    std::ranges::sort(entries, {}, &FolderEntry::name);
    for (const FolderEntry& entry : entries) {
      const std::string& name = entry.name;
      std::string path = (folder == "/" ? "" : folder) + '/' + name;
      if (fstatat(dirfd(listing.get()), name.c_str(), &status, 0) != 0) {
        // A file may be rotated away between the listing and now.
        if (errno != ENOENT) failures.push_back(cannot_read(path));
      } else if (S_ISDIR(status.st_mode)) {
        visit_folder(path, kind, status);
      } else if (S_ISREG(status.st_mode) && is_wanted(path, name, kind)) {
        if (note != nullptr && belongs_in_note(entry)) add_to_note(entry, status, *note);
        Source source = regular_file(std::move(path), kind, Source::Origin::kFolder, status);
        found_(source);
      }
    }
  }

  std::vector<FolderEntry> entries_in(DIR* listing, const std::string& folder) {
    std::vector<FolderEntry> entries;
    for (errno = 0; const dirent* const entry = readdir(listing); errno = 0) {
      // Hidden files are rsync's and editors' unfinished ones.
      if (entry->d_name[0] != '.')
        entries.push_back({entry->d_name, static_cast<std::int64_t>(entry->d_ino)});
    }
    if (errno != 0) failures.push_back(cannot_read(folder));
    return entries;
  }

  bool is_wanted(const std::string& path, const std::string& name, Source::Kind kind) const {
    const bool node_records = name.find(".jsonl") != name.npos;
    if (name.ends_with(".jsonl.new")) return false;  // A node is about to rename it.
    const bool database =
        path.starts_with(database_) && (path == database_ || path[database_.size()] == '-');
    return node_records == (kind == Source::Kind::kNodeRecords) && !database &&
           !named_.contains(path);
  }

  const std::string database_;
  const std::function<void(Source&)>& found_;
  FolderNotes* notes_;
  std::set<std::string> named_;
  std::set<std::string> visited_;  // Of those.
  std::set<std::tuple<dev_t, ino_t, Source::Kind>> folders_;
};

}  // namespace

NamedPaths resolve_paths(const std::vector<std::string>& log_paths,
                         const std::vector<std::string>& record_paths) {
  NamedPaths paths;
  for (const std::string& path : log_paths) resolve(path, Source::Kind::kLog, paths);
  for (const std::string& path : record_paths) resolve(path, Source::Kind::kNodeRecords, paths);
  return paths;
}

std::optional<Source> remembered_file(const std::string& path, Source::Kind kind) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return regular_file(path, kind, Source::Origin::kRemembered, status);
}

FoundSources for_each_source(const std::vector<NamedPath>& paths, const std::string& database,
                             const std::function<void(Source&)>& found, FolderNotes* notes) {
  SourceFinder finder(paths, database, found, notes);
  for (const NamedPath& named : paths) finder.visit(named);
  return {std::move(finder.failures), finder.noted_count};
}

}  // namespace jobmeter
