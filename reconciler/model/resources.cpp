#include "reconciler/model/resources.h"

#include <algorithm>
#include <array>
#include <boost/container/small_vector.hpp>
#include <nlohmann/json.hpp>

namespace jobmeter {
namespace {

// Names mostly differ in their first letter.
bool comes_before(const Resource* one, const Resource* other) {
  if (one->name.empty() || other->name.empty() || one->name[0] == other->name[0]) {
    const int order = one->name.compare(other->name);
    return order != 0 ? order < 0 : one > other;
  }
  return static_cast<unsigned char>(one->name[0]) < static_cast<unsigned char>(other->name[0]);
}

constexpr auto kIsEscaped = [] {
  std::array<bool, 256> table{};
  for (std::size_t c = 0; c < table.size(); ++c)
    table[c] = c < ' ' || c > '~' || c == '"' || c == '\\';
  return table;
}();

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
  bool needs_escaping = false;
  char* end = json.data() + 1;
  const auto put_quoted = [&](std::string_view text, char after) {
    *end++ = '"';
    for (const char c : text) {
      needs_escaping |= kIsEscaped[static_cast<unsigned char>(c)];
      *end++ = c;
    }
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
  if (needs_escaping) json = escaped_list(resources);
  return json;
}

std::optional<std::string> resource_in(const std::string& list, const std::string& name) {
  const auto object = nlohmann::json::parse(list, nullptr, false);
  return object.contains(name) ? std::optional(object[name].get<std::string>()) : std::nullopt;
}

}  // namespace jobmeter
