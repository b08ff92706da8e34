#include "reconciler/model/hosts.h"

namespace jobmeter {

HostList::HostList(std::string_view hosts)
    : hosts_(parse_exec_host(hosts).value_or(std::vector<HostCores>())) {
  for (std::size_t i = 0; i < hosts_.size(); ++i) {
    by_short_name_.emplace(short_host_name(hosts_[i].host), i);
  }
}

std::optional<std::size_t> HostList::find(std::string_view host) const {
  std::optional<std::size_t> found;
  const auto [first, last] = by_short_name_.equal_range(short_host_name(host));
  for (auto entry = first; entry != last; ++entry) {
    const std::string_view name = hosts_[entry->second].host;
    if (name == host || (!found && same_but_for_domain(name, host))) found = entry->second;
  }
  return found;
}

}  // namespace jobmeter
