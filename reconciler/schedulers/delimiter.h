#pragma once

#include <fmt/format.h>

#include <random>
#include <string>

namespace jobmeter {

// No user can know it in advance, so no name can pose as a field or a row.
inline std::string fresh_delimiter() {
  std::random_device random;
  return fmt::format("|{:08x}{:08x}|", random(), random());
}

}  // namespace jobmeter
