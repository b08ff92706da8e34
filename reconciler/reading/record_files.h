#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "common/descriptor.h"
#include "reconciler/model/batch.h"

namespace jobmeter {

// The files of node records that are to be read. A first load may have a million, so of a new file
// in a folder it keeps only a few numbers.
class RecordFiles {
 public:
  void add(Source source);

  // Gets an id for each file that has none, in the order of reading. The rows that one transaction
  // then updates lie together, and not on every page of their table.
  void give_ids(const std::function<std::int64_t(const std::string& path)>& new_id);

  std::int64_t count() const { return count_; }
  std::int64_t bytes() const { return bytes_; }

  // Day by day, and not host by host, so that the records of a job come close together. Files that
  // are not named for a day come last, and have INT64_MAX as the start of their day.
  // A new file comes opened, if it can be.
  using Visitor = std::function<void(std::int64_t day_time, const Source&, Descriptor opened)>;
  void for_each(const Visitor& visit) const;

 private:
  struct NewFile {
    std::int64_t source_id = 0;
    std::size_t folder = 0;
  };
  struct Namesakes {
    std::deque<NewFile> new_files;
    std::vector<Source> others;
  };

  std::vector<std::string> folders_;
  std::map<std::pair<std::int64_t, std::string>, Namesakes> by_day_and_name_;
  std::int64_t count_ = 0;
  std::int64_t bytes_ = 0;
};

}  // namespace jobmeter
