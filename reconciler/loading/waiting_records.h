#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <string_view>
#include <vector>

#include "reconciler/model/batch.h"

namespace jobmeter {

// Node records in the order in which they came, to be taken out by job or by age. Each has the next
// place, from 1 on.
class WaitingRecords {
 public:
  void add(BatchRecords records);

  // Both move records to the end of `taken`, in the order in which they came. A job is known by a
  // 64-bit digest of its number.
  void take_of_job(std::string_view number, BatchRecords& taken);
  void take_oldest(BatchRecords& taken);  // One must be waiting.

  // The same if none is waiting.
  std::size_t oldest_place() const { return oldest_place_; }
  std::size_t next_place() const { return oldest_place_ + queue_.size(); }

  // The memory that they take, roughly.
  std::size_t bytes() const { return record_bytes_ + queue_.size() * sizeof(Entry); }

 private:
  struct Entry {
    std::unique_ptr<SpooledRecord> spooled;  // Null once taken.
    std::size_t bytes = 0;
    std::uint64_t job_digest = 0;
    std::size_t earlier_place = 0;  // Of the entry before it in its bucket.
  };

  void add(std::unique_ptr<SpooledRecord> spooled);
  void take(Entry& entry, BatchRecords& taken);
  void drop_taken();

  static constexpr std::size_t kBucketCount = 1 << 15;

  // A bucket's chain holds only records that wait, and ends at a place that has left the queue.
  std::vector<std::size_t> latest_places_ = std::vector<std::size_t>(kBucketCount);
  std::deque<Entry> queue_;
  std::size_t oldest_place_ = 1;
  std::size_t record_bytes_ = 0;
};

}  // namespace jobmeter
