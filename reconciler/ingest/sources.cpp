#include "reconciler/ingest/sources.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <set>

namespace jobmeter {
namespace {

namespace fs = std::filesystem;

class SourceFinder {
 public:
  explicit SourceFinder(const std::string& database) : database_(fs::weakly_canonical(database)) {}

  void add(const std::string& given, Source::Kind kind) {
    if (given == "-") return keep({.path = given, .kind = kind, .named = true});
    std::error_code error;
    const fs::file_status status = fs::status(given, error);
    if (error) return fail(given, error.message());
    // A pipe such as /dev/fd/63 has no other name.
    const bool has_real_name = fs::is_regular_file(status) || fs::is_directory(status);
    visit(has_real_name ? fs::canonical(given) : fs::absolute(given), kind, true);
  }

  FoundSources found;

 private:
  void visit(const fs::path& path, Source::Kind kind, bool named) {
    struct stat status {};
    if (stat(path.c_str(), &status) != 0) {
      // A file may be rotated away between the listing and now.
      if (named || errno != ENOENT) fail(path, std::strerror(errno));
    } else if (S_ISDIR(status.st_mode)) {
      if (folders_.emplace(status.st_dev, status.st_ino, kind).second) visit_folder(path, kind);
    } else if (S_ISREG(status.st_mode) && (named || is_wanted(path, kind))) {
      keep({path, kind, named, status.st_size,
            fmt::format("{} {} {}.{} {}.{}", status.st_ino, status.st_size, status.st_mtim.tv_sec,
                        status.st_mtim.tv_nsec, status.st_ctim.tv_sec, status.st_ctim.tv_nsec)});
    } else if (named) {
      keep({path, kind, named});
    }
  }

  void visit_folder(const fs::path& folder, Source::Kind kind) {
    std::vector<std::string> entries;
    std::error_code error;
    for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
         entry.increment(error)) {
      // Hidden files are rsync's and editors' unfinished ones.
      if (!entry->path().filename().string().starts_with('.')) entries.push_back(entry->path());
    }
    if (error) fail(folder, error.message());
    std::ranges::sort(entries);
    for (const std::string& entry : entries) visit(entry, kind, false);
  }

  bool is_wanted(const fs::path& path, Source::Kind kind) const {
    const bool node_records = path.filename().string().find(".jsonl") != std::string::npos;
    const bool database = path == database_ || path.native().starts_with(database_ + "-");
    return !database && node_records == (kind == Source::Kind::kNodeRecords);
  }

  void keep(Source source) {
    if (paths_.insert(source.path).second) found.sources.push_back(std::move(source));
  }

  void fail(const std::string& path, std::string_view cause) {
    found.failures.push_back(fmt::format("cannot read {}: {}", path, cause));
  }

  std::string database_;
  std::set<std::string> paths_;
  std::set<std::tuple<dev_t, ino_t, Source::Kind>> folders_;
};

}  // namespace

FoundSources find_sources(const std::vector<std::string>& log_paths,
                          const std::vector<std::string>& record_paths,
                          const std::string& database) {
  SourceFinder finder(database);
  for (const std::string& path : log_paths) finder.add(path, Source::Kind::kLog);
  for (const std::string& path : record_paths) finder.add(path, Source::Kind::kNodeRecords);
  return std::move(finder.found);
}

}  // namespace jobmeter
