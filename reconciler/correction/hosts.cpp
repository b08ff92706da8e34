#include "reconciler/correction/hosts.h"

#include <cctype>

namespace jobmeter {

std::string short_host_name(std::string_view host) {
  std::string name(host.substr(0, host.find('.')));
  for (char& c : name) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return name;
}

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
