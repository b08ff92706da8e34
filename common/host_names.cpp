#include "common/host_names.h"

#include <algorithm>

namespace jobmeter {
namespace {

char lower_case(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

}  // namespace

bool same_but_for_domain(std::string_view one, std::string_view other) {
  if (one.size() > other.size()) std::swap(one, other);
  return std::ranges::equal(one, other.substr(0, one.size()), {}, lower_case, lower_case) &&
         (one.size() == other.size() || other[one.size()] == '.');
}

std::string short_host_name(std::string_view host) {
  const bool is_address = host.find_first_not_of("0123456789.") == std::string_view::npos;
  std::string name(is_address ? host : host.substr(0, host.find('.')));
  std::ranges::transform(name, name.begin(), lower_case);
  return name;
}

}  // namespace jobmeter
