#pragma once

// The size of all answers that are made and not yet read.

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <mutex>

namespace jobmeter {

class UnsentBytes {
 public:
  explicit UnsentBytes(std::size_t most_bytes) : most_bytes_(most_bytes) {}

  // Waits for room, so that large answers take turns while their clients are reading. After
  // `longest_wait`, the bytes are added even without room.
  void add(std::size_t bytes, std::chrono::seconds longest_wait) {
    std::unique_lock lock(mutex_);
    shrunk_.wait_for(lock, longest_wait, [&] { return bytes_ + bytes <= most_bytes_; });
    bytes_ += bytes;
  }

  void remove(std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    bytes_ -= bytes;
    shrunk_.notify_all();
  }

  bool is_past_limit() const { return bytes_ > most_bytes_; }

 private:
  const std::size_t most_bytes_;
  std::mutex mutex_;
  std::condition_variable shrunk_;
  std::atomic<std::size_t> bytes_ = 0;
};

}  // namespace jobmeter
