#include "parsers/values.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "parsers/x3.h"

namespace jobmeter {

using namespace grammar;

std::optional<std::int64_t> parse_integer(std::string_view text) {
  std::int64_t number = 0;
  if (!parses_whole(text, x3::int64[into(number)])) return std::nullopt;
  return number;
}

std::optional<double> parse_decimal(std::string_view text) {
  double number = 0;
  if (!parses_whole(text, x3::double_[into(number)]) || !std::isfinite(number)) return std::nullopt;
  return number;
}

std::optional<std::int64_t> parse_duration(std::string_view text) {
  std::array<std::int64_t, 4> parts{};  // Seconds first.
  const auto push_part = [&](auto& context) {
    std::int64_t part = 0;
    for (const char c : x3::_attr(context))
      part = std::min(part * 10 + (c - '0'), kDurationCeilingS);
    parts = {part, parts[0], parts[1], parts[2]};
  };
  const RunOf<is_digit> digits;
  const auto part = -x3::lit('-') >> x3::raw[digits][push_part];
  if (!parses_whole(text, part >> x3::repeat(0, 3)[':' >> part] >> -('.' >> digits))) {
    return std::nullopt;
  }
  using Wide = __int128;
  const Wide length =
      parts[0] + Wide{60} * (parts[1] + Wide{60} * (parts[2] + Wide{24} * parts[3]));
  const auto seconds = static_cast<std::int64_t>(std::min<Wide>(length, kDurationCeilingS));
  return text.find('-') == text.npos ? seconds : -seconds;
}

std::optional<std::int64_t> parse_size(std::string_view text) {
  std::int64_t count = 0;
  int shift = 0;
  const auto unit = [&](char letter, int bits) {
    const char capital = static_cast<char>(letter - 'a' + 'A');
    return (x3::lit(letter) | x3::lit(capital))[([&shift, bits](auto&) { shift += bits; })];
  };
  const auto scale = unit('k', 10) | unit('m', 20) | unit('g', 30) | unit('t', 40) | unit('p', 50);
  const auto size = x3::int64[into(count)] >> -scale >> -(unit('b', 0) | unit('w', 3));
  if (!parses_whole(text, size) || count < 0 || count > (INT64_MAX >> shift)) return std::nullopt;
  return count << shift;
}

std::string format_duration(std::int64_t seconds) {
  const std::int64_t length = std::abs(seconds);
  return fmt::format("{}{:02}:{:02}:{:02}", seconds < 0 ? "-" : "", length / 3600, length / 60 % 60,
                     length % 60);
}

std::string_view unquoted(std::string_view text) {
  const bool quoted =
      text.size() >= 2 && text.front() == text.back() && (text[0] == '"' || text[0] == '\'');
  return quoted ? text.substr(1, text.size() - 2) : text;
}

}  // namespace jobmeter
