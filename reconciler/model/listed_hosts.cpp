#include "reconciler/model/listed_hosts.h"

#include <algorithm>
#include <utility>

namespace jobmeter {

void ListedHosts::add(ListedHost host, std::int64_t since) {
  std::vector<Version>& versions = by_name_[host.name];
  versions.push_back({since, std::move(host)});
}

const ListedHost* ListedHosts::at(std::string_view name, std::int64_t time) const {
  const auto found = by_name_.find(name);
  if (found == by_name_.end()) return nullptr;
  const std::vector<Version>& versions = found->second;
  const auto later =
      std::ranges::upper_bound(versions.begin() + 1, versions.end(), time, {}, &Version::since);
  return &std::prev(later)->host;
}

}  // namespace jobmeter
