#pragma once

// Logs, node records and lists name the same node with or without its domain, in either case.

#include <string>
#include <string_view>

namespace jobmeter {

// Whether two host names, or job ids, are equal or differ only in that one has its domain.
bool same_but_for_domain(std::string_view one, std::string_view other);

// "node1" of "Node1.example.org": what all names of one host have in common. An IPv4 address stays
// whole. Use it as a key for look-ups only: n1.a.org and n1.b.org are two hosts with one short
// name.
std::string short_host_name(std::string_view host);

}  // namespace jobmeter
