#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

namespace jobmeter {

// Runs a producer on a thread of its own, at most a few items ahead of the consumer.
template <typename Item>
class Channel {
 public:
  using Send = std::function<void(Item&)>;

  Channel(std::size_t capacity, std::function<void(const Send&)> produce)
      : capacity_(capacity), thread_([this, produce = std::move(produce)] { run(produce); }) {}
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;

  // Stops the producer at its next item.
  ~Channel() {
    {
      const std::lock_guard lock(mutex_);
      abandoned_ = true;
    }
    changed_.notify_all();
    thread_.join();
  }

  // Nothing once the producer is done. Rethrows what it threw.
  std::optional<Item> receive() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return !items_.empty() || done_; });
    if (items_.empty()) {
      if (failure_) std::rethrow_exception(failure_);
      return std::nullopt;
    }
    std::optional<Item> item = std::move(items_.front());
    items_.pop_front();
    changed_.notify_all();
    return item;
  }

 private:
  struct Abandoned {};

  void run(const std::function<void(const Send&)>& produce) {
    std::exception_ptr failure;
    try {
      produce([this](Item& item) {
        std::unique_lock lock(mutex_);
        changed_.wait(lock, [&] { return items_.size() < capacity_ || abandoned_; });
        if (abandoned_) throw Abandoned();
        items_.push_back(std::exchange(item, {}));
        changed_.notify_all();
      });
    } catch (...) {
      failure = std::current_exception();
    }
    const std::lock_guard lock(mutex_);
    failure_ = failure;
    done_ = true;
    changed_.notify_all();
  }

  const std::size_t capacity_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Item> items_;
  bool done_ = false;
  bool abandoned_ = false;
  std::exception_ptr failure_;
  std::thread thread_;  // Last, as it uses the rest.
};

}  // namespace jobmeter
