#pragma once

// The single values of an accounting record. Each parser takes the whole text or returns nothing.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace jobmeter {

// Longer durations are capped at this, so that sums of durations cannot overflow.
inline constexpr std::int64_t kDurationCeilingS = 1'000'000'000'000'000;

// Something that a job asked for or used, as its record names it: `mem` and `4gb`.
struct Resource {
  std::string_view name;
  std::string_view value;
};

bool read_integer(std::string_view text, std::int64_t& number);

// Inline, as a record has a dozen numbers, and returning an optional stalls the CPU.
inline std::optional<std::int64_t> parse_integer(std::string_view text) {
  std::int64_t number = 0;
  if (text.empty() || !read_integer(text, number)) return std::nullopt;
  return number;
}

std::optional<double> parse_decimal(std::string_view text);

// Seconds from [[[days:]hours:]minutes:]seconds[.fraction]. A minus in any part makes it negative.
std::optional<std::int64_t> parse_duration(std::string_view text);

// Bytes from a count with an optional k, m, g, t or p, and b (bytes) or w (8-byte words).
std::optional<std::int64_t> parse_size(std::string_view text);

// HH:MM:SS, with as many hour digits as it takes.
std::string format_duration(std::int64_t seconds);

// Without the pair of quotes around it, if it has one.
inline std::string_view unquoted(std::string_view text) {
  const bool quoted =
      text.size() >= 2 && (text[0] == '"' || text[0] == '\'') && text.front() == text.back();
  return quoted ? text.substr(1, text.size() - 2) : text;
}

}  // namespace jobmeter
