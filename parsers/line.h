#pragma once

#include <cstdint>
#include <string_view>

namespace jobmeter {

// A job on 100,000 cores has a record of about 3 MB.
inline constexpr std::size_t kLongestRecordBytes = std::size_t{16} << 20;

struct Line {
  std::string_view text;    // Without the newline.
  std::int64_t number = 1;  // From 1.
  std::int64_t offset = 0;  // Of its first byte in the file.
  bool terminated = true;   // False for a last line without a newline.
  bool too_long = false;    // Then `text` is only its start.
};

struct Position {
  std::int64_t line = 0;
  std::int64_t column = 0;  // From 1, in bytes.
  std::int64_t offset = 0;  // In the file.
};

}  // namespace jobmeter
