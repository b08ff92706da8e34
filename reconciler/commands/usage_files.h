#pragma once

// What `usage import` and `forget` share.

#include <cstddef>
#include <filesystem>
#include <string>

namespace jobmeter {

// About 300,000 rows of mmrepquota's.
inline constexpr std::size_t kLargestReportMb = 32;

// The name under which an imported file is stored.
inline std::string usage_path_of(const std::string& given) {
  if (given == "-" || given == "/dev/stdin" || given.starts_with("/dev/fd/")) return "-";
  return std::filesystem::weakly_canonical(std::filesystem::absolute(given));
}

}  // namespace jobmeter
