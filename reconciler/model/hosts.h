#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "common/host_names.h"
#include "parsers/hosts.h"

namespace jobmeter {

// "n1*8+n2*4", as a run keeps its hosts, and back.
std::string format_hosts(const std::vector<HostCores>& hosts);
std::vector<HostCores> hosts_in(std::string_view text);

// A run's hosts, to be found by their short or full names. `hosts` must outlive it.
class HostList {
 public:
  explicit HostList(std::string_view hosts);

  const std::vector<HostCores>& all() const { return hosts_; }
  std::optional<std::size_t> find(std::string_view host) const;

 private:
  std::vector<HostCores> hosts_;
  std::multimap<std::string, std::size_t> by_short_name_;  // Empty for a few hosts.
};

// What to call each of a cluster's hosts: n1 for both n1 and n1.example.org, but n1.racka where
// there is an n1.rackb too.
class NodeNames {
 public:
  void add(std::string_view host);
  std::string name_of(std::string_view host) const;

 private:
  std::map<std::string, std::set<std::string>> by_short_name_;
};

}  // namespace jobmeter
