#include "parsers/typed_text.h"

#include <algorithm>
#include <array>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <utility>

namespace jobmeter {
namespace {

// Each with what it looks like.
constexpr auto kSpaceLookalikes = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"\u00A0", " "},
    {"\u2007", " "},
    {"\u2009", " "},
    {"\u202F", " "},
    {"\u3000", " "},
    {"\u200B", ""},
    {"\u200E", ""},
    {"\u200F", ""},
    {"\u2060", ""},
    {"\uFEFF", ""},
});

constexpr auto kQuotePairs = std::to_array<std::pair<std::string_view, std::string_view>>(
    {{"\"", "\""}, {"'", "'"}, {"\u201C", "\u201D"}, {"\u2018", "\u2019"}});

}  // namespace

std::string_view without_outer_spaces(std::string_view text) {
  const auto strip = [&](std::string_view space) {
    if (text.starts_with(space)) text.remove_prefix(space.size());
    if (text.ends_with(space)) text.remove_suffix(space.size());
  };
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    for (const char* space : {" ", "\t", "\r", "\n"}) strip(space);
    for (const auto& [space, look] : kSpaceLookalikes) strip(space);
  }
  return text;
}

std::string with_plain_spaces(std::string_view text) {
  std::string plain(text);
  if (std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; })) return plain;
  for (const auto& [space, look] : kSpaceLookalikes) boost::replace_all(plain, space, look);
  return plain;
}

std::string with_plain_line_ends(std::string_view text) {
  std::string plain = boost::replace_all_copy(std::string(text), "\r\n", "\n");
  std::ranges::replace(plain, '\r', '\n');
  return plain;
}

std::optional<bool> parse_yes_no(std::string_view word) {
  const auto is_word = [&](const char* known) { return boost::iequals(word, known); };
  if (std::ranges::any_of(std::array{"yes", "y", "true", "on", "1"}, is_word)) return true;
  if (std::ranges::any_of(std::array{"no", "n", "false", "off", "0"}, is_word)) return false;
  return std::nullopt;
}

std::string_view setting_value(std::string_view text) {
  text = without_outer_spaces(text);
  for (const auto& [opening, closing] : kQuotePairs) {
    if (!text.starts_with(opening)) continue;
    const std::size_t end = text.find(closing, opening.size());
    if (end == std::string_view::npos) continue;
    const std::string_view rest = without_outer_spaces(text.substr(end + closing.size()));
    if (rest.empty() || rest.starts_with(';'))
      return text.substr(opening.size(), end - opening.size());
  }
  if (text.starts_with(';')) return {};
  return without_outer_spaces(text.substr(0, std::min(text.find(" ;"), text.find("\t;"))));
}

}  // namespace jobmeter
