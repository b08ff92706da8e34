#pragma once

// Takes apart the small text files of the kernel and the scheduler. Results point into the input.

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "parsers/text.h"

namespace jobmeter::node {

inline std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kBlanks(" \t\r\n\0", 5);  // mom.lock ends in a NUL.
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

inline std::vector<std::string_view> split_words(std::string_view text) {
  return split(text, " \t\n", EmptyParts::kDrop);
}

inline std::optional<std::int64_t> to_integer(std::string_view text) {
  text = trimmed(text);
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

// The rest of the last line that begins with `prefix`.
inline std::optional<std::string_view> value_after(std::string_view text, std::string_view prefix,
                                                   char separator = '\n') {
  std::optional<std::string_view> value;
  for (std::string_view line : split(text, {&separator, 1})) {
    line = trimmed(line);
    if (line.starts_with(prefix)) value = trimmed(line.substr(prefix.size()));
  }
  return value;
}

}  // namespace jobmeter::node
