#include "reconciler/model/mail_address.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <stdexcept>

#include "parsers/text.h"
#include "parsers/typed_text.h"

namespace jobmeter {
namespace {

// Words with single dots between them.
bool is_dotted(std::string_view text, std::string_view signs) {
  const auto fits = [&](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || signs.find(c) != signs.npos;
  };
  return !text.starts_with('-') &&
         std::ranges::all_of(split(text, "."), [&](std::string_view word) {
           return !word.empty() && std::ranges::all_of(word, fits);
         });
}

}  // namespace

bool is_mail_address(std::string_view text) {
  constexpr std::size_t kLongestBytes = 254;
  const std::size_t at = text.find('@');
  return at != text.npos && text.size() <= kLongestBytes && is_dotted(text.substr(0, at), "-_+'") &&
         is_dotted(text.substr(at + 1), "-");
}

Mailbox mailbox_in(std::string_view text) {
  constexpr std::string_view kScheme = "mailto:";
  std::string_view address = without_outer_spaces(text);
  std::string_view name;
  if (const std::size_t open = address.find('<'); open != address.npos && address.ends_with('>')) {
    name = without_outer_spaces(address.substr(0, open));
    address = address.substr(open + 1, address.size() - open - 2);
  }
  if (name.size() > 1 && name.starts_with('"') && name.ends_with('"'))
    name = name.substr(1, name.size() - 2);
  if (address.starts_with(kScheme)) address.remove_prefix(kScheme.size());
  // Where a separator is missing, the address before would pass for a name.
  if (is_mail_address(address) && (name == address || name.find('@') == name.npos))
    return {std::string(name), std::string(address)};
  throw std::invalid_argument(
      fmt::format("'{}' is not one mail address such as ann@example.org, in ASCII",
                  without_outer_spaces(text)));
}

std::vector<std::string> mail_addresses_in(std::string_view text) {
  std::vector<std::string> addresses;
  bool is_quoted = false;  // As in "Lee, Ann" <ann@example.org>.
  for (std::size_t begin = 0, end = 0; end <= text.size(); ++end) {
    const char c = end < text.size() ? text[end] : '\n';
    if (c == '"') is_quoted = !is_quoted;
    if (c != '\n' && (is_quoted || (c != ',' && c != ';'))) continue;
    const std::string_view part = without_outer_spaces(text.substr(begin, end - begin));
    begin = end + 1;
    if (part.empty()) continue;
    const std::string address = mailbox_in(part).address;
    if (std::ranges::count(addresses, address) == 0) addresses.push_back(address);
  }
  return addresses;
}

}  // namespace jobmeter
