#include "reconciler/reading/record_files.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "reconciler/reading/day_files.h"
#include "reconciler/reading/sources.h"

namespace jobmeter {
namespace {

std::int64_t blocks_read_from_disk() {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return usage.ru_inblock;
}

struct OpenedFile {
  std::int64_t day_time = 0;
  Source source;
  Descriptor descriptor;
};

OpenedFile open_new_file(std::int64_t day_time, const std::string& path, std::int64_t source_id) {
  constexpr Source::Kind kKind = Source::Kind::kNodeRecords;
  OpenedFile file{day_time, {}, Descriptor(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC))};
  struct stat status {};
  if (file.descriptor && fstat(file.descriptor.get(), &status) == 0 && S_ISREG(status.st_mode)) {
    file.source = regular_file(path, kKind, Source::Origin::kFolder, status);
  } else {  // Reading it by its path tells why, or waits for whoever holds it.
    file.descriptor = Descriptor();
    file.source = remembered_file(path, kKind).value_or(Source{path, kKind});
    file.source.origin = Source::Origin::kFolder;
  }
  file.source.id = source_id;
  return file;
}

}  // namespace

void RecordFiles::add(Source source) {
  ++count_;
  bytes_ += source.size;
  const std::string_view path = source.path;
  const std::string_view folder = path.substr(0, path.rfind('/') + 1);
  const std::string name(path.substr(folder.size()));
  Namesakes& files = by_day_and_name_[{time_in_file_name(name).value_or(INT64_MAX), name}];
  if (source.cursor || source.origin != Source::Origin::kFolder)
    return files.others.push_back(std::move(source));
  if (folders_.empty() || folders_.back() != folder) folders_.emplace_back(folder);
  files.new_files.push_back({source.id, folders_.size() - 1});
}

void RecordFiles::give_ids(const std::function<std::int64_t(const std::string&)>& new_id) {
  for (auto& [day_and_name, files] : by_day_and_name_) {
    for (NewFile& file : files.new_files) {
      if (file.source_id == 0) file.source_id = new_id(folders_[file.folder] + day_and_name.second);
    }
  }
}

void RecordFiles::for_each(const Visitor& visit) const {
  constexpr off_t kStartBytes = 64 << 10;  // The kernel reads ahead by itself in a longer file.
  const auto most_ahead = static_cast<std::size_t>(std::clamp(sysconf(_SC_OPEN_MAX) / 8, 0L, 128L));
  std::deque<OpenedFile> ahead;
  const auto visit_down_to = [&](std::size_t count) {
    for (; ahead.size() > count; ahead.pop_front())
      visit(ahead.front().day_time, ahead.front().source, std::move(ahead.front().descriptor));
  };
  std::int64_t blocks = blocks_read_from_disk();
  for (const auto& [day_and_name, files] : by_day_and_name_) {
    const auto& [day_time, name] = day_and_name;
    if (!files.others.empty()) visit_down_to(0);
    for (const Source& source : files.others) visit(day_time, source, Descriptor());
    // Where files have to come from disk, many are asked for at once. That saves a first load about
    // a fifth of its time.
    const std::int64_t now = blocks_read_from_disk();
    const bool comes_from_disk = std::exchange(blocks, now) < now;
    for (const NewFile& file : files.new_files) {
      ahead.push_back(open_new_file(day_time, folders_[file.folder] + name, file.source_id));
      if (comes_from_disk)
        posix_fadvise(ahead.back().descriptor.get(), 0, kStartBytes, POSIX_FADV_WILLNEED);
      if (!comes_from_disk || ahead.size() >= most_ahead)
        visit_down_to(comes_from_disk ? most_ahead / 2 : 0);
    }
  }
  visit_down_to(0);
}

}  // namespace jobmeter
