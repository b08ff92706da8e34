#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "parsers/pbs/placement.h"

namespace jobmeter {

// "node1" of "Node1.example.org".
std::string short_host_name(std::string_view host);

// A run's hosts, to be found by their short or full names. `hosts` must outlive it.
class HostList {
 public:
  explicit HostList(std::string_view hosts);

  const std::vector<HostCores>& all() const { return hosts_; }
  std::optional<std::size_t> find(std::string_view host) const;

 private:
  std::vector<HostCores> hosts_;
  std::multimap<std::string, std::size_t> by_short_name_;
};

}  // namespace jobmeter
