// Signed numbers in few bytes: zigzag-coded, and written seven bits to a byte, the lowest first.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace jobmeter {

inline void put_number(std::string& bytes, std::int64_t number) {
  auto bits = static_cast<std::uint64_t>(number) << 1 ^ static_cast<std::uint64_t>(number >> 63);
  for (; bits > 0x7F; bits >>= 7) bytes += static_cast<char>(bits | 0x80);
  bytes += static_cast<char>(bits);
}

inline std::int64_t take_number(std::string_view& bytes) {
  std::uint64_t bits = 0;
  for (int shift = 0; shift < 64 && !bytes.empty(); shift += 7) {
    const auto byte = static_cast<unsigned char>(bytes.front());
    bytes.remove_prefix(1);
    bits |= std::uint64_t{byte & 0x7FU} << shift;
    if (byte <= 0x7F) break;
  }
  return static_cast<std::int64_t>(bits >> 1 ^ (0 - (bits & 1)));
}

}  // namespace jobmeter
