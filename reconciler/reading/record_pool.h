#pragma once

#include <algorithm>
#include <iterator>
#include <memory>
#include <mutex>

#include "reconciler/model/batch.h"
#include "reconciler/model/prefetch.h"

namespace jobmeter {

// Takes stored records back to the one thread that reads more. Writing over a record and its
// strings is much quicker than freeing them on one thread and allocating them on another.
class RecordPool {
 public:
  // It may still have the values of an earlier record.
  std::unique_ptr<SpooledRecord> take() {
    if (at_hand_.empty()) {
      const std::lock_guard lock(mutex_);
      at_hand_.swap(returned_);
    }
    if (at_hand_.empty()) return std::make_unique<SpooledRecord>();
    std::unique_ptr<SpooledRecord> spooled = std::move(at_hand_.back());
    at_hand_.pop_back();
    if (at_hand_.size() > 1) prefetch(*at_hand_.end()[-2]);
    if (!at_hand_.empty()) prefetch_text_of(*at_hand_.back());
    return spooled;
  }

  // Leaves `records` empty. Any thread may call it.
  void put_back(BatchRecords& records) {
    const std::lock_guard lock(mutex_);
    std::ranges::move(records, std::back_inserter(returned_));
    records.clear();
  }

 private:
  BatchRecords at_hand_;
  std::mutex mutex_;
  BatchRecords returned_;
};

}  // namespace jobmeter
