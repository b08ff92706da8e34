#pragma once

// What the server and the client share. Only this folder, which is one unit, includes Beast.

#include <string>
#include <utility>  // Asio 1.74 needs it first.

#define BOOST_ASIO_NO_DEPRECATED

// clang-format off
#include <boost/asio/generic/stream_protocol.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
// clang-format on

#include "reconciler/web/message.h"

namespace jobmeter {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using AsioError = boost::system::error_code;
using AnyStream = asio::generic::stream_protocol;  // TCP, or a Unix socket.

// As both ends of a connection write it: 10.0.0.1:8431 or [fd00::1]:8431. Empty for a Unix socket.
std::string address_of(const AnyStream::endpoint& endpoint);

Headers headers_of(const http::fields& fields);

}  // namespace jobmeter
