#include "reconciler/reading/sources.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <set>

#include "reconciler/model/calendar.h"
#include "reconciler/reading/day_files.h"
#include "reconciler/reading/folder_listing.h"

namespace jobmeter {
namespace {

namespace fs = std::filesystem;

std::string cannot_read(const std::string& path, int error) {
  return fmt::format("cannot read {}: {}", path, std::strerror(error));
}

void resolve(const std::string& given, Source::Kind kind, NamedPaths& paths) {
  if (given == "-") return paths.readable.push_back({given, kind});
  if (faccessat(AT_FDCWD, given.c_str(), R_OK, AT_EACCESS) != 0) {
    return paths.failures.push_back(cannot_read(given, errno));
  }
  // A pipe such as /dev/fd/63 has no other name.
  const bool has_real_name = fs::is_regular_file(given) || fs::is_directory(given);
  paths.readable.push_back({has_real_name ? fs::canonical(given) : fs::absolute(given), kind});
}

bool is_of_a_past_day(std::string_view path, const struct stat& status) {
  return status.st_mtim.tv_sec < reconcile_time() - kDayS ||
         is_named_for_a_past_day(path.substr(path.rfind('/') + 1));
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
      failures.push_back(cannot_read(named.path, errno));
    } else if (S_ISDIR(status.st_mode)) {
      if (is_new_folder(status, named.kind))
        visit_folder(named.path, named.kind, list_folder(to_list(named.path, named.kind)));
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
  FolderToList to_list(const std::string& folder, Source::Kind kind) const {
    if (notes_ == nullptr || kind != Source::Kind::kNodeRecords) return {folder, std::nullopt};
    const auto note = notes_->find(folder);
    return {folder, note == notes_->end() ? FolderNote() : note->second};
  }

  bool is_new_folder(const struct stat& status, Source::Kind kind) {
    return folders_.emplace(status.st_dev, status.st_ino, kind).second;
  }

  void visit_folder(const std::string& folder, Source::Kind kind, FolderListing listing) {
    if (listing.error != 0) failures.push_back(cannot_read(folder, listing.error));
    noted_count += listing.noted_count;
    const std::string start = folder == "/" ? folder : folder + '/';
    std::vector<FolderToList> subfolders;
    for (const auto& [entry, status, error] : listing.entries) {
      if (S_ISDIR(status.st_mode)) subfolders.push_back(to_list(start + entry.name, kind));
    }
    ListingsAhead ahead(std::move(subfolders));
    for (const auto& [entry, status, error] : listing.entries) {
      std::string path = start + entry.name;
      if (error != 0) {
        // A file may be rotated away between the listing and the look at it.
        if (error != ENOENT) failures.push_back(cannot_read(path, error));
      } else if (S_ISDIR(status.st_mode)) {
        FolderListing inner = ahead.next();
        if (is_new_folder(status, kind)) visit_folder(path, kind, std::move(inner));
      } else if (S_ISREG(status.st_mode) && is_wanted(path, entry.name, kind)) {
        if (listing.note && belongs_in_note(entry)) add_to_note(entry, status, *listing.note);
        Source source = regular_file(std::move(path), kind, Source::Origin::kFolder, status);
        found_(source);
      }
    }
    if (listing.note) (*notes_)[folder] = std::move(*listing.note);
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

Source regular_file(std::string path, Source::Kind kind, Source::Origin origin,
                    const struct stat& status) {
  const bool is_complete = is_of_a_past_day(path, status);
  return {std::move(path),
          kind,
          origin,
          status.st_size,
          fmt::format("{} {} {}.{} {}.{}", status.st_ino, status.st_size, status.st_mtim.tv_sec,
                      status.st_mtim.tv_nsec, status.st_ctim.tv_sec, status.st_ctim.tv_nsec),
          is_complete};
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
