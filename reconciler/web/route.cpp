#include "reconciler/web/route.h"

#include <algorithm>
#include <boost/algorithm/string/trim.hpp>
#include <cctype>

namespace jobmeter {

std::optional<std::string> Request::parameter(std::string_view name) const {
  const auto found = query.find(name);
  const std::string value = found == query.end() ? "" : boost::trim_copy(found->second.back());
  return value.empty() ? std::nullopt : std::optional(value);
}

std::optional<std::vector<std::string>> Route::match(const std::vector<std::string>& path) const {
  const std::vector<std::string> parts = parse_target(pattern).path;
  const std::string& last = parts.back();
  if (last.empty() || std::isupper(static_cast<unsigned char>(last.front())) == 0)
    return parts == path ? std::optional(std::vector<std::string>()) : std::nullopt;
  if (path.size() < parts.size() || !std::equal(parts.begin(), parts.end() - 1, path.begin()))
    return std::nullopt;
  // A proxy may have decoded a slash in the name.
  std::string name = path[parts.size() - 1];
  for (std::size_t i = parts.size(); i < path.size(); ++i) name += '/' + path[i];
  return name.empty() ? std::nullopt : std::optional(std::vector{name});
}

}  // namespace jobmeter
