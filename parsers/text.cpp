#include "parsers/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/locale/utf.hpp>

namespace jobmeter {
namespace {

using Utf8 = boost::locale::utf::utf_traits<char>;
constexpr std::string_view kReplacement = "\xEF\xBF\xBD";

// Calls `on_character(code_point, its_bytes)` for each character.
template <typename Visitor>
void for_each_character(std::string_view bytes, Visitor on_character) {
  const char* at = bytes.data();
  const char* const end = at + bytes.size();
  while (at != end) {
    const char* const start = at;
    const auto code = Utf8::decode(at, end);
    if (boost::locale::utf::is_valid_codepoint(code)) {
      on_character(code, std::string_view(start, at));
    } else {
      at = start + 1;  // The decoder may have taken the next character's first byte too.
      on_character(0xFFFDU, kReplacement);
    }
  }
}

bool reorders_text(std::uint32_t code) {
  return (code >= 0x202A && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
}

}  // namespace

std::string valid_utf8(std::string_view bytes) {
  // An ASCII name of 12 bytes takes 8 ns this way, and 17 ns when it is decoded.
  const auto is_ascii = [](unsigned char byte) { return byte < 0x80; };
  if (std::ranges::all_of(bytes, is_ascii)) return std::string(bytes);
  std::string text;
  for_each_character(bytes, [&](std::uint32_t, std::string_view character) { text += character; });
  return text;
}

std::string printable(std::string_view bytes) {
  std::string text;
  for_each_character(bytes, [&](std::uint32_t code, std::string_view character) {
    if (code == '\n') {
      text += "\\n";
    } else if (code < 0x20 || (code >= 0x7F && code < 0xA0)) {
      text += fmt::format("\\x{:02x}", code);
    } else if (reorders_text(code)) {
      text += fmt::format("\\u{:04x}", code);
    } else {
      text += character;
    }
  });
  return text;
}

std::string_view without_byte_order_mark(std::string_view bytes) {
  constexpr std::string_view kMark = "\xEF\xBB\xBF";
  return bytes.starts_with(kMark) ? bytes.substr(kMark.size()) : bytes;
}

}  // namespace jobmeter
