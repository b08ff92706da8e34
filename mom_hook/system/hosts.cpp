#include "mom_hook/system/hosts.h"

#include <netdb.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <memory>

#include "common/host_names.h"

namespace jobmeter::node {
namespace {

using Addresses = std::unique_ptr<addrinfo, void (*)(addrinfo*)>;

Addresses look_up(const std::string& host, int flags) {
  const addrinfo hints{.ai_flags = flags, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (getaddrinfo(host.c_str(), nullptr, &hints, &found) != 0) found = nullptr;
  return {found, freeaddrinfo};
}

std::optional<std::string> name_of(const addrinfo* address, int flags) {
  std::array<char, NI_MAXHOST> name{};
  if (address == nullptr || getnameinfo(address->ai_addr, address->ai_addrlen, name.data(),
                                        name.size(), nullptr, 0, flags) != 0) {
    return std::nullopt;
  }
  return name.data();
}

// "n1-ib" and "ib-n1" of "n1". The other interface's mark has a letter: "n1-2" is another node.
bool is_interface_of(const std::string& name, const std::string& host) {
  const auto is_mark = [](const std::string& word) {
    return word.find_first_not_of("0123456789-") != std::string::npos;
  };
  return name == host || (name.starts_with(host + '-') && is_mark(name.substr(host.size()))) ||
         (name.ends_with('-' + host) && is_mark(name.substr(0, name.size() - host.size())));
}

}  // namespace

std::string this_host() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

std::string canonical_name(const std::string& host) {
  const Addresses found = look_up(host, AI_CANONNAME);
  return found && found->ai_canonname != nullptr ? found->ai_canonname : host;
}

std::optional<bool> is_one_of(const std::set<std::string>& hosts, const std::string& host) {
  const auto is_listed = [&](const std::string& name) {
    const std::string short_name = short_host_name(name);
    return short_name == "localhost" || std::ranges::any_of(hosts, [&](const std::string& one) {
             const std::string listed = short_host_name(one);
             return is_interface_of(short_name, listed) || is_interface_of(listed, short_name);
           });
  };
  if (is_listed(host)) return true;
  const Addresses found = look_up(host, 0);
  const auto name = name_of(found.get(), NI_NAMEREQD);
  if (name && is_listed(*name)) return true;

  // The scheduler may know the node by an alias.
  const auto address = name_of(found.get(), NI_NUMERICHOST);
  const auto has_address = [&](const std::string& one) {
    return name_of(look_up(one, 0).get(), NI_NUMERICHOST) == address;
  };
  if (address && std::ranges::any_of(hosts, has_address)) return true;
  return name || address != host ? std::optional(false) : std::nullopt;
}

}  // namespace jobmeter::node
