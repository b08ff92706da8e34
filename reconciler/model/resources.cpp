#include "reconciler/model/resources.h"

#include <rapidjson/writer.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <vector>

#include "parsers/text.h"

namespace jobmeter {

std::string resource_list(std::span<const Resource> resources) {
  std::vector<Resource> sorted(resources.rbegin(), resources.rend());
  std::ranges::stable_sort(sorted, {}, &Resource::name);
  const auto same_name = [](const Resource& one, const Resource& other) {
    return one.name == other.name;
  };
  sorted.erase(std::unique(sorted.begin(), sorted.end(), same_name), sorted.end());

  rapidjson::StringBuffer json;
  rapidjson::Writer writer(json);
  writer.StartObject();
  for (const auto& [name, value] : sorted) {
    for (const std::string_view text : {name, value})
      writer.String(text.empty() ? "" : text.data(), static_cast<rapidjson::SizeType>(text.size()));
  }
  writer.EndObject();
  return valid_utf8({json.GetString(), json.GetSize()});
}

std::optional<std::string> resource_in(const std::string& list, const std::string& name) {
  const auto object = nlohmann::json::parse(list, nullptr, false);
  return object.contains(name) ? std::optional(object[name].get<std::string>()) : std::nullopt;
}

}  // namespace jobmeter
