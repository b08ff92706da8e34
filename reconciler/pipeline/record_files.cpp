#include "reconciler/pipeline/record_files.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <utility>

#include "reconciler/pipeline/day_files.h"
#include "reconciler/pipeline/sources.h"

namespace jobmeter {
namespace {

std::int64_t blocks_read_from_disk() {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return usage.ru_inblock;
}

// Does not wait. The kernel reads ahead by itself once it sees that a file is long.
void ask_for_start_of(const std::string& path) {
  constexpr off_t kBytes = 64 << 10;
  const int descriptor = open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (descriptor < 0) return;
  posix_fadvise(descriptor, 0, kBytes, POSIX_FADV_WILLNEED);
  close(descriptor);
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

void RecordFiles::for_each(const std::function<void(std::int64_t, const Source&)>& visit) const {
  std::int64_t blocks = blocks_read_from_disk();
  for (const auto& [day_and_name, files] : by_day_and_name_) {
    const auto& [day_time, name] = day_and_name;
    // Where files have to come from disk, a day's are asked for at once, and not one by one.
    if (const std::int64_t now = blocks_read_from_disk(); std::exchange(blocks, now) < now) {
      for (const NewFile& file : files.new_files) ask_for_start_of(folders_[file.folder] + name);
    }
    for (const Source& source : files.others) visit(day_time, source);
    for (const NewFile& file : files.new_files) {
      const std::string path = folders_[file.folder] + name;
      // If it cannot be found now, reading it tells why.
      Source source = remembered_file(path, Source::Kind::kNodeRecords)
                          .value_or(Source{path, Source::Kind::kNodeRecords});
      source.origin = Source::Origin::kFolder;
      source.id = file.source_id;
      visit(day_time, source);
    }
  }
}

}  // namespace jobmeter
