#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace jobmeter {

// `bytes` as UTF-8, with U+FFFD for each sequence that is not.
std::string valid_utf8(std::string_view bytes);

// `bytes` as one line that is safe to print on a terminal: control characters are spelled out.
std::string printable(std::string_view bytes);

std::string_view without_byte_order_mark(std::string_view bytes);

// Of "a,,b,", kKeep gives four parts, kDropLast three and kDrop two.
enum class EmptyParts { kKeep, kDropLast, kDrop };

// Cuts `text` at each character that is in `separators`. The parts point into `text`.
// Inline because jobmeter-join links none of our libraries.
inline std::vector<std::string_view> split(std::string_view text, std::string_view separators,
                                           EmptyParts empty = EmptyParts::kKeep) {
  std::vector<std::string_view> parts;
  for (std::size_t begin = 0; begin <= text.size();) {
    const std::size_t end = std::min(text.find_first_of(separators, begin), text.size());
    if (end > begin || empty != EmptyParts::kDrop) parts.push_back(text.substr(begin, end - begin));
    begin = end + 1;
  }
  if (empty == EmptyParts::kDropLast && parts.back().empty()) parts.pop_back();
  return parts;
}

inline std::vector<std::string_view> split_lines(std::string_view text) {
  return split(text, "\n", EmptyParts::kDropLast);
}

}  // namespace jobmeter
