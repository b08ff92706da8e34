#pragma once

#include <cstddef>
#include <map>
#include <optional>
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
  std::multimap<std::string, std::size_t> by_short_name_;
};

}  // namespace jobmeter
