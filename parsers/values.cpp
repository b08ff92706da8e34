#include "parsers/values.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "parsers/x3.h"

namespace jobmeter {

namespace {

using namespace grammar;

template <typename Number, typename Grammar>
bool read_number(std::string_view text, const Grammar& grammar, Number& number) {
  const char* at = text.data();
  return x3::parse(at, at + text.size(), grammar >> x3::eoi, number);
}

struct DurationParts {
  void push(std::string_view digits) {
    days = std::exchange(hours, std::exchange(minutes, std::exchange(seconds, 0)));
    for (const char c : digits) seconds = std::min(seconds * 10 + (c - '0'), kDurationCeilingS);
  }
  void make_negative() { sign = -1; }

  std::int64_t sign = 1, days = 0, hours = 0, minutes = 0, seconds = 0;
};

const auto kDurationPart = -x3::lit('-')[kCall<&DurationParts::make_negative>] >>
                           x3::raw[RunOf<is_digit>()][kCall<&DurationParts::push>];
const auto kDuration = kDurationPart >> x3::repeat(0, 3)[':' >> kDurationPart] >>
                       -('.' >> RunOf<is_digit>()) >> x3::eoi;

constexpr std::size_t scale_index(char c) {
  return std::string_view("kmgtp").find(static_cast<char>(c | 0x20));
}
constexpr bool is_scale_letter(char c) { return scale_index(c) != std::string_view::npos; }

struct SizeParts {
  void set_count(std::int64_t number) { count = number; }
  bool scale(std::string_view letters) {
    shift = 10 * (1 + static_cast<int>(scale_index(letters[0])));
    return letters.size() == 1;
  }
  void count_words() { shift += 3; }

  std::int64_t count = 0;
  int shift = 0;
};

const auto kSize =
    x3::int64[kCall<&SizeParts::set_count>] >>
    -x3::raw[RunOf<is_scale_letter>()][kCall<&SizeParts::scale>] >>
    -(x3::lit('b') | 'B' | (x3::lit('w') | 'W')[kCall<&SizeParts::count_words>]) >> x3::eoi;

}  // namespace

bool read_integer(std::string_view text, std::int64_t& number) {
  return read_number(text, x3::int64, number);
}

std::optional<double> parse_decimal(std::string_view text) {
  double number = 0;
  if (!read_number(text, x3::double_, number) || !std::isfinite(number)) return std::nullopt;
  return number;
}

std::optional<std::int64_t> parse_duration(std::string_view text) {
  DurationParts parts;
  if (!parses_start(text, kDuration, parts)) return std::nullopt;
  using Wide = __int128;
  const Wide length =
      parts.seconds + Wide{60} * (parts.minutes + Wide{60} * (parts.hours + Wide{24} * parts.days));
  return parts.sign * static_cast<std::int64_t>(std::min<Wide>(length, kDurationCeilingS));
}

std::optional<std::int64_t> parse_size(std::string_view text) {
  SizeParts size;
  if (!parses_start(text, kSize, size) || size.count < 0 ||
      size.count > (INT64_MAX >> size.shift)) {
    return std::nullopt;
  }
  return size.count << size.shift;
}

std::string format_duration(std::int64_t seconds) {
  const std::int64_t length = std::abs(seconds);
  return fmt::format("{}{:02}:{:02}:{:02}", seconds < 0 ? "-" : "", length / 3600, length / 60 % 60,
                     length % 60);
}

}  // namespace jobmeter
