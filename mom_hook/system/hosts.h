#pragma once

// Host names and addresses. All of this asks the name service, which may be slow.

#include <optional>
#include <set>
#include <string>

namespace jobmeter::node {

std::string this_host();

// The full name, or `host` if it has none.
std::string canonical_name(const std::string& host);

// Whether a name or an address is one of `hosts`, or another interface of one, as "n1-ib" is of
// "n1". Nothing if it is an address that has no name and belongs to none of them.
std::optional<bool> is_one_of(const std::set<std::string>& hosts, const std::string& host);

}  // namespace jobmeter::node
