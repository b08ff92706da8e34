#include "reconciler/pipeline/record_files.h"

#include "reconciler/pipeline/day_files.h"
#include "reconciler/pipeline/sources.h"

namespace jobmeter {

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
  for (const auto& [day_and_name, files] : by_day_and_name_) {
    const auto& [day_time, name] = day_and_name;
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
