#pragma once

// Shared by the grammars in this folder. Only their .cpp files include it.
//
// Grammars are constants, and their actions reach the result through the parse's context. Building
// a grammar anew around references, for each value, takes longer than the parse.

#include <boost/spirit/home/x3.hpp>
#include <cstdint>
#include <string_view>

namespace jobmeter::grammar {

namespace x3 = boost::spirit::x3;

struct StateTag;

template <typename Grammar, typename State>
bool parses_start(std::string_view text, const Grammar& grammar, State& state) {
  const char* at = text.data();
  const char* const end = at + text.size();
  return grammar.parse(at, end, x3::make_context<StateTag>(state), x3::unused, x3::unused);
}

// An action that calls `Method` on the state, with the number or the raw[] text just matched.
// It may return false to fail the match.
template <auto Method>
inline constexpr auto kCall = [](auto& context) {
  auto& state = x3::get<StateTag>(context);
  const auto invoke = [&](auto... matched) {
    if constexpr (std::is_void_v<decltype((state.*Method)(matched...))>) {
      (state.*Method)(matched...);
    } else {
      x3::_pass(context) = (state.*Method)(matched...);
    }
  };
  const auto& matched = x3::_attr(context);
  if constexpr (std::is_invocable_v<decltype(Method), decltype(state)>) {
    invoke();
  } else if constexpr (std::is_arithmetic_v<std::remove_reference_t<decltype(matched)>>) {
    invoke(matched);
  } else {
    invoke(std::string_view(matched.begin(), matched.end()));
  }
};

// For rules that have to look far ahead or be fast: matches as many bytes as `length_of(rest)` or
// `(state.*length_of)(rest)` says, and fails on kNoMatch.
inline constexpr std::size_t kNoMatch = std::string_view::npos;

template <auto LengthOf>
struct Measured : x3::parser<Measured<LengthOf>> {
  using attribute_type = x3::unused_type;
  static constexpr bool has_attribute = false;

  template <typename Context, typename... Rest>
  bool parse(const char*& at, const char* const& end, const Context& context,
             const Rest&...) const {
    std::size_t length = 0;
    if constexpr (std::is_member_function_pointer_v<decltype(LengthOf)>) {
      length = (x3::get<StateTag>(context).*LengthOf)(std::string_view(at, end));
    } else {
      length = LengthOf(std::string_view(at, end));
    }
    if (length != kNoMatch) at += length;
    return length != kNoMatch;
  }
};

template <bool (*Accepts)(char)>
std::size_t run_length(std::string_view rest) {
  std::size_t length = 0;
  while (length < rest.size() && Accepts(rest[length])) ++length;
  return length == 0 ? kNoMatch : length;
}

// One or more bytes for which `Accepts` is true. X3's own classes assert on bytes above 127.
template <bool (*Accepts)(char)>
using RunOf = Measured<&run_length<Accepts>>;

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_letter(char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; }

}  // namespace jobmeter::grammar
