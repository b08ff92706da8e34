#include "reconciler/model/hosts.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>

#include "parsers/values.h"

namespace jobmeter {

std::string format_hosts(const std::vector<HostCores>& hosts) {
  std::string text;
  for (const auto& [host, cores] : hosts) {
    if (!text.empty()) text += '+';
    text.append(host).append(1, '*').append(fmt::format_int(cores).c_str());
  }
  return text;
}

std::vector<HostCores> hosts_in(std::string_view text) {
  std::vector<HostCores> hosts;
  while (!text.empty()) {
    const std::string_view entry = text.substr(0, text.find('+'));
    const std::size_t star = entry.rfind('*');
    hosts.push_back({entry.substr(0, star), parse_integer(entry.substr(star + 1)).value_or(1)});
    text.remove_prefix(std::min(text.size(), entry.size() + 1));
  }
  return hosts;
}

HostList::HostList(std::string_view hosts) : hosts_(hosts_in(hosts)) {
  constexpr std::size_t kMostSearchedInTurn = 8;
  if (hosts_.size() <= kMostSearchedInTurn) return;
  for (std::size_t i = 0; i < hosts_.size(); ++i) {
    by_short_name_.emplace(short_host_name(hosts_[i].host), i);
  }
}

std::optional<std::size_t> HostList::find(std::string_view host) const {
  std::optional<std::size_t> found;
  const auto consider = [&](std::size_t place) {
    const std::string_view name = hosts_[place].host;
    if (name == host || (!found && same_but_for_domain(name, host) &&
                         short_host_name(name) == short_host_name(host)))
      found = place;
  };
  if (by_short_name_.empty()) {
    for (std::size_t place = 0; place < hosts_.size(); ++place) consider(place);
  } else {
    const auto [first, last] = by_short_name_.equal_range(short_host_name(host));
    for (auto entry = first; entry != last; ++entry) consider(entry->second);
  }
  return found;
}

void NodeNames::add(std::string_view host) {
  by_short_name_[short_host_name(host)].insert(boost::to_lower_copy(std::string(host)));
}

std::string NodeNames::name_of(std::string_view host) const {
  std::string name = short_host_name(host);
  const auto namesakes = by_short_name_.find(name);
  if (namesakes == by_short_name_.end()) return name;
  for (const std::string& other : namesakes->second) {
    while (name.size() < host.size() && same_but_for_domain(name, other) &&
           !same_but_for_domain(host, other)) {
      name = boost::to_lower_copy(std::string(host.substr(0, host.find('.', name.size() + 1))));
    }
  }
  return name;
}

}  // namespace jobmeter
