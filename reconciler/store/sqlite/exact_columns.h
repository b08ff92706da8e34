#pragma once

// Whole numbers of 128 bits in a column without a type: integers where they fit, else digits.

#include <fmt/format.h>

#include <cstdint>
#include <optional>
#include <string_view>

#include "reconciler/store/sqlite/query.h"

namespace jobmeter {

inline Query& bind_exact(Query& query, std::optional<__int128> value) {
  if (!value) return query.also(std::nullopt);
  const auto narrow = static_cast<std::int64_t>(*value);
  return narrow == *value ? query.also(narrow) : query.also(fmt::to_string(*value));
}

inline std::optional<__int128> read_exact(Query& query) {
  if (!query.at_text()) {
    std::optional<std::int64_t> narrow;
    query.read(narrow);
    return narrow;
  }
  std::string_view digits;
  query.read(digits);
  const bool is_negative = digits.starts_with('-');
  unsigned __int128 value = 0;
  for (const char digit : digits.substr(is_negative ? 1 : 0))
    value = value * 10 + static_cast<unsigned>(digit - '0');
  return static_cast<__int128>(is_negative ? -value : value);
}

}  // namespace jobmeter
