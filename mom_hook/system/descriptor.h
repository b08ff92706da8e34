#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <optional>
#include <string>

#include "common/descriptor.h"

namespace jobmeter::node {

// The whole file, or nothing with the reason in errno. Under /proc and /sys, files come and go.
inline std::optional<std::string> read_file(const std::string& path) {
  constexpr std::size_t kLargestFile = 16 << 20;
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file) return std::nullopt;
  std::string text;
  std::array<char, 4096> buffer;
  while (text.size() <= kLargestFile) {
    const ssize_t count = read(file.get(), buffer.data(), buffer.size());
    if (count < 0) return std::nullopt;
    if (count == 0) return text;
    text.append(buffer.data(), count);
  }
  errno = EFBIG;
  return std::nullopt;
}

}  // namespace jobmeter::node
