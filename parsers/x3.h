#pragma once

// Shared by the grammars in this folder. Only their .cpp files include it.

#include <boost/spirit/home/x3.hpp>
#include <cstdint>
#include <string_view>

namespace jobmeter::grammar {

namespace x3 = boost::spirit::x3;

template <typename Grammar>
bool parses_whole(std::string_view text, const Grammar& grammar) {
  const char* at = text.data();
  return x3::parse(at, at + text.size(), grammar >> x3::eoi);
}

template <typename Grammar>
bool parses_start(std::string_view text, const Grammar& grammar) {
  const char* at = text.data();
  return x3::parse(at, at + text.size(), grammar);
}

// Semantic actions that store, in `target`, the number or the raw[] text just matched.
template <typename T>
auto into(T& target) {
  return [&target](auto& context) { target = static_cast<T>(x3::_attr(context)); };
}

inline auto text_into(std::string_view& target) {
  return [&target](auto& context) {
    target = std::string_view(x3::_attr(context).begin(), x3::_attr(context).end());
  };
}

// One or more bytes for which `Accepts` holds. X3's own classes assert on bytes above 127.
template <bool (*Accepts)(char)>
struct RunOf : x3::parser<RunOf<Accepts>> {
  using attribute_type = x3::unused_type;
  static constexpr bool has_attribute = false;

  template <typename... Rest>
  bool parse(const char*& at, const char* const& end, const Rest&...) const {
    const char* const start = at;
    const char* next = at;
    while (next != end && Accepts(*next)) ++next;
    at = next;
    return next != start;
  }
};

// As many bytes as `length_of(rest)` says, for rules that have to look far ahead or be fast.
// It fails on kNoMatch.
inline constexpr std::size_t kNoMatch = std::string_view::npos;

template <typename Function>
struct Measured : x3::parser<Measured<Function>> {
  using attribute_type = x3::unused_type;
  static constexpr bool has_attribute = false;

  explicit Measured(Function function) : length_of(function) {}

  template <typename... Rest>
  bool parse(const char*& at, const char* const& end, const Rest&...) const {
    const std::size_t length = length_of(std::string_view(at, end));
    if (length != kNoMatch) at += length;
    return length != kNoMatch;
  }

  Function length_of;
};

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_letter(char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; }

}  // namespace jobmeter::grammar
