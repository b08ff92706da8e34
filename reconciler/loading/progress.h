#pragma once

#include <chrono>
#include <cstdint>
#include <string>

namespace jobmeter {

// A bar on stderr, if that is a terminal. It is gone when the step ends.
class ProgressBar {
 public:
  ProgressBar(std::string step, std::int64_t total);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { clear(); }

  void show(std::int64_t done);
  void clear();  // Before other output.

 private:
  std::string step_;
  std::int64_t total_;
  bool on_terminal_;
  bool visible_ = false;
  std::chrono::steady_clock::time_point next_draw_;
};

}  // namespace jobmeter
