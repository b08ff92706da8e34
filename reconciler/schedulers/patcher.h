#pragma once

#include <cstdint>
#include <ostream>
#include <string>
#include <string_view>

namespace jobmeter {

// Copies a stream of bytes, some way behind the reader, with parts of it replaced.
class Patcher {
 public:
  explicit Patcher(std::ostream& out) : out_(out) {}

  void take(std::string_view bytes) {
    pending_.erase(0, passed_).append(bytes);
    passed_ = 0;
  }

  void copy_up_to(std::int64_t offset) { out_ << pass(offset); }
  void copy_the_rest() { out_ << std::string_view(pending_).substr(passed_); }

  void replace(std::int64_t begin, std::int64_t end, std::string_view text) {
    copy_up_to(begin);
    pass(end);
    out_ << text;
  }

 private:
  std::string_view pass(std::int64_t offset) {
    const auto bytes =
        std::string_view(pending_).substr(passed_, static_cast<std::size_t>(offset - offset_));
    passed_ += bytes.size();
    offset_ = offset;
    return bytes;
  }

  std::ostream& out_;
  std::string pending_;
  std::size_t passed_ = 0;
  std::int64_t offset_ = 0;
};

}  // namespace jobmeter
