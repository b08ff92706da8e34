#include "reconciler/loading/progress.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

namespace jobmeter {

ProgressBar::ProgressBar(std::string step, std::int64_t total)
    : step_(std::move(step)), total_(total), on_terminal_(isatty(STDERR_FILENO) == 1) {}

void ProgressBar::show(std::int64_t done) {
  constexpr std::int64_t kWidth = 30;
  const auto now = std::chrono::steady_clock::now();
  if (!on_terminal_ || now < next_draw_) return;
  next_draw_ = now + std::chrono::milliseconds(100);
  std::string line = fmt::format("\r{:<12}{} MB", step_, done / 1'000'000);  // A pipe has no size.
  if (total_ > 0) {
    const std::int64_t percent = std::min(done, total_) * 100 / total_;
    const std::string bar(static_cast<std::size_t>(percent * kWidth / 100), '#');
    line = fmt::format("\r{:<12}[{:.<{}}] {:3}%", step_, bar, kWidth, percent);
  }
  std::fputs(line.c_str(), stderr);
  visible_ = true;
}

void ProgressBar::clear() {
  if (visible_) std::fputs("\r\x1B[K", stderr);
  visible_ = false;
}

}  // namespace jobmeter
