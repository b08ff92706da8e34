#pragma once

// Host names as people type them into a sheet.

#include <string>
#include <string_view>
#include <vector>

namespace jobmeter {

// Reads "n1", "n1, n2" or "n[001-128]". Throws std::invalid_argument for any other list or range,
// which would be taken for the name of one host.
std::vector<std::string> hosts_in_cell(std::string_view cell);

// True of "n001-004", which is a range at some sites and a node's name at others.
bool may_be_host_range(std::string_view name);

}  // namespace jobmeter
