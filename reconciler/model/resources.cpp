#include "reconciler/model/resources.h"

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <nlohmann/json.hpp>

namespace jobmeter {
namespace {

// Names mostly differ in their first letters, too few to call memcmp for. Of two with one name, the
// later comes first.
bool comes_before(const Resource* one, const Resource* other) {
  const auto [here, there] = std::ranges::mismatch(one->name, other->name);
  if (there == other->name.end()) return here == one->name.end() && one > other;
  return here == one->name.end() ||
         static_cast<unsigned char>(*here) < static_cast<unsigned char>(*there);
}

// With no early exit, the compiler takes many bytes at a time.
std::size_t count_of_bytes_to_escape(std::string_view text) {
  std::size_t count = 0;
  for (std::size_t at = 0; at < text.size(); at += UINT8_MAX) {
    std::uint8_t in_part = 0;
    for (const char byte : text.substr(at, UINT8_MAX)) {
      const auto c = static_cast<unsigned char>(byte);
      in_part += static_cast<std::uint8_t>((c < ' ') | (c > '~') | (c == '"') | (c == '\\'));
    }
    count += in_part;
  }
  return count;
}

std::string escaped_list(std::span<const Resource> resources) {
  nlohmann::json object = nlohmann::json::object();
  for (const auto& [name, value] : resources) object[std::string(name)] = value;
  return object.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace

// Every run has a dozen resources, and hardly any needs the library's escaping.
std::string resource_list(std::span<const Resource> resources) {
  boost::container::small_vector<const Resource*, 32> sorted;
  std::size_t size = 2;
  for (const Resource& one : resources) {
    sorted.push_back(&one);
    size += one.name.size() + one.value.size() + 6;
  }
  std::ranges::sort(sorted, [](auto* one, auto* other) { return comes_before(one, other); });
  std::string json(size, '{');
  std::size_t own_quotes = 0;
  char* end = json.data() + 1;
  const auto put_quoted = [&](std::string_view text, char after) {
    *end++ = '"';
    end += text.copy(end, text.size());
    own_quotes += 2;
    *end++ = '"';
    *end++ = after;
  };
  for (std::size_t i = 0; i < sorted.size(); ++i) {
    if (i > 0 && sorted[i]->name == sorted[i - 1]->name) continue;
    put_quoted(sorted[i]->name, ':');
    put_quoted(sorted[i]->value, ',');
  }
  json.resize(static_cast<std::size_t>(end - json.data()) + (sorted.empty() ? 1 : 0));
  json.back() = '}';
  if (count_of_bytes_to_escape(json) != own_quotes) json = escaped_list(resources);
  return json;
}

std::optional<std::string> resource_in(const std::string& list, const std::string& name) {
  const auto object = nlohmann::json::parse(list, nullptr, false);
  return object.contains(name) ? std::optional(object[name].get<std::string>()) : std::nullopt;
}

}  // namespace jobmeter
