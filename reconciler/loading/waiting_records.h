#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "reconciler/model/batch.h"

namespace jobmeter {

// Node records in the order in which they came, to be taken out by job or by age. Their places are
// numbered from 1 in that order.
class WaitingRecords {
 public:
  void add(BatchRecords records);

  // Both move records to the end of `taken`, in the order in which they came.
  void take_of_job(std::string_view number, BatchRecords& taken);
  void take_oldest(BatchRecords& taken);  // One must be waiting.

  // These two are equal if no record is waiting.
  std::size_t oldest_place() const { return oldest_place_; }
  std::size_t next_place() const { return oldest_place_ + queue_.size(); }

  // The memory that they take, roughly.
  std::size_t bytes() const { return record_bytes_ + queue_.size() * sizeof(Entry); }

 private:
  struct Entry {
    std::unique_ptr<SpooledRecord> spooled;  // Null once taken.
    std::size_t bytes = 0;
  };

  void take(Entry& entry, BatchRecords& taken);
  void drop_taken();

  std::multimap<std::string, std::size_t, std::less<>> places_;  // By job number.
  std::deque<Entry> queue_;
  std::size_t oldest_place_ = 1;
  std::size_t record_bytes_ = 0;
};

}  // namespace jobmeter
