#include "reconciler/web/http/beast.h"

#include <fmt/format.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <cstring>

namespace jobmeter {

std::string address_of(const AnyStream::endpoint& endpoint) {
  const int family = endpoint.protocol().family();
  if (family != AF_INET && family != AF_INET6) return "";
  asio::ip::tcp::endpoint tcp;
  std::memcpy(tcp.data(), endpoint.data(), endpoint.size());
  if (family == AF_INET) return fmt::format("{}:{}", tcp.address().to_string(), tcp.port());
  // Without its scope, which each host numbers in its own way.
  const asio::ip::address_v6 host(tcp.address().to_v6().to_bytes());
  if (!host.is_v4_mapped()) return fmt::format("[{}]:{}", host.to_string(), tcp.port());
  return fmt::format("{}:{}", asio::ip::make_address_v4(asio::ip::v4_mapped, host).to_string(),
                     tcp.port());
}

Headers headers_of(const http::fields& fields) {
  Headers headers;
  for (const auto& field : fields) {
    headers.emplace(boost::to_lower_copy(std::string(field.name_string())),
                    std::string(field.value()));
  }
  return headers;
}

}  // namespace jobmeter
