#include "reconciler/model/resources.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <vector>

namespace jobmeter {
namespace {

// Every run has a dozen of these, and hardly any needs the library's escaping.
void append_quoted(std::string& json, std::string_view text) {
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  if (std::ranges::all_of(text, is_plain)) {
    (json += '"').append(text) += '"';
  } else {
    json += nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  }
}

}  // namespace

std::string resource_list(std::span<const Resource> resources) {
  const auto out_of_order = [](const Resource& one, const Resource& next) {
    return one.name >= next.name;
  };
  if (std::ranges::adjacent_find(resources, out_of_order) != resources.end()) {
    std::vector<Resource> sorted(resources.rbegin(), resources.rend());
    std::ranges::stable_sort(sorted, {}, &Resource::name);
    sorted.erase(std::unique(sorted.begin(), sorted.end(), out_of_order), sorted.end());
    return resource_list(sorted);
  }
  std::size_t size = 2;
  for (const auto& [name, value] : resources) size += name.size() + value.size() + 6;
  std::string json = "{";
  json.reserve(size);
  for (const auto& [name, value] : resources) {
    if (json.size() > 1) json += ',';
    append_quoted(json, name);
    append_quoted(json += ':', value);
  }
  json += '}';
  return json;
}

}  // namespace jobmeter
