#include "reconciler/web/message.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>

#include "parsers/text.h"
#include "parsers/values.h"
#include "reconciler/output/html.h"

namespace jobmeter {

std::optional<std::string> HttpRequest::header(std::string_view name) const {
  if (headers.count(name) != 1) return std::nullopt;
  return headers.find(name)->second;
}

ParsedTarget parse_target(std::string_view target) {
  if (!target.starts_with('/')) throw HttpError(400, "the address must begin with a slash");
  const std::size_t mark = std::min(target.find('?'), target.size());
  ParsedTarget parsed;
  for (const std::string_view part : split(target.substr(1, mark - 1), "/"))
    parsed.path.push_back(url_decoded(part));
  std::string query(target.substr(std::min(mark + 1, target.size())));
  std::ranges::replace(query, '+', ' ');
  for (const std::string_view pair : split(query, "&", EmptyParts::kDrop)) {
    const std::size_t sign = std::min(pair.find('='), pair.size());
    parsed.query[url_decoded(pair.substr(0, sign))].push_back(
        url_decoded(pair.substr(std::min(sign + 1, pair.size()))));
  }
  return parsed;
}

std::optional<HostAndPort> parse_host_and_port(std::string_view text, std::string_view usual_port) {
  const std::size_t colon = text.ends_with(']') ? std::string_view::npos : text.rfind(':');
  std::string_view host = text.substr(0, colon);
  const std::string_view port =
      colon == std::string_view::npos ? usual_port : text.substr(colon + 1);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  const std::int64_t number = parse_integer(port).value_or(-1);
  if (host.empty() || number < 0 || number > UINT16_MAX) return std::nullopt;
  return HostAndPort{std::string(host), std::to_string(number)};
}

std::string url_decoded(std::string_view text) {
  std::string decoded;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '%') {
      decoded += text[i];
      continue;
    }
    const std::string_view digits = text.substr(i + 1, 2);
    unsigned char byte = 0;
    const char* end = std::from_chars(digits.data(), digits.data() + digits.size(), byte, 16).ptr;
    if (end - digits.data() != 2 || byte == 0)
      throw HttpError(400, "the address has a % that stands for no character");
    decoded += static_cast<char>(byte);
    i += 2;
  }
  return decoded;
}

std::string query_string(const QueryParameters& query) {
  std::string text;
  for (const auto& [name, values] : query) {
    for (const std::string& value : values)
      text += fmt::format("&{}={}", url_encoded(name), url_encoded(value));
    if (values.empty()) text += '&' + url_encoded(name);
  }
  if (!text.empty()) text.front() = '?';
  return text;
}

}  // namespace jobmeter
