#include "reconciler/web/http/client.h"

#include <fmt/format.h>

#include <boost/asio/local/stream_protocol.hpp>

#include "reconciler/web/http/beast.h"

namespace jobmeter {

namespace {

Response exchange_with(const std::vector<AnyStream::endpoint>& places, const HttpRequest& request,
                       const std::function<std::string(const std::string& address)>& authorize,
                       std::chrono::steady_clock::time_point deadline,
                       std::chrono::milliseconds patience) {
  asio::io_context io(1);
  AsioError error;
  const auto note = [&error](AsioError result, auto...) { error = result; };
  const auto wait = [&] {
    io.restart();
    io.run_until(deadline);
    if (!io.stopped())
      throw std::runtime_error(fmt::format("no answer within {} ms", patience.count()));
  };
  const auto check = [&error] {
    if (error) throw std::runtime_error(error.message());
  };

  AnyStream::socket socket(io);
  AnyStream::endpoint reached;
  for (const AnyStream::endpoint& place : places) {
    socket.close(error);
    socket.async_connect(place, note);
    wait();
    if (!error) reached = socket.remote_endpoint(error);
    if (!error) break;
  }
  check();

  http::request<http::empty_body> message;
  message.method_string(request.method);
  message.target(request.target);
  message.keep_alive(false);
  for (const auto& [name, value] : request.headers) message.insert(name, value);
  if (authorize) message.set(http::field::authorization, authorize(address_of(reached)));
  http::async_write(socket, message, note);
  wait();
  check();

  boost::beast::flat_buffer buffer;
  http::response_parser<http::string_body> parser;
  parser.header_limit(1 << 16);
  parser.body_limit(kLargestAnswerBytes);
  buffer.reserve(1 << 16);
  http::async_read(socket, buffer, parser, note);
  wait();
  check();
  auto& answer = parser.get();
  return {static_cast<int>(answer.result_int()), std::string(answer[http::field::content_type]),
          std::move(answer.body()), headers_of(answer)};
}

}  // namespace

Response http_exchange(const HostAndPort& server, const HttpRequest& request,
                       const std::function<std::string(const std::string& address)>& authorize,
                       std::chrono::milliseconds patience) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  asio::io_context io(1);
  AsioError error;
  std::vector<AnyStream::endpoint> places;
  for (const auto& found : asio::ip::tcp::resolver(io).resolve(
           server.host, server.port, asio::ip::resolver_base::numeric_service, error))
    places.emplace_back(found.endpoint());
  if (error) throw std::runtime_error(error.message());
  return exchange_with(places, request, authorize, deadline, patience);
}

Response http_exchange_at(const std::string& socket_path, const HttpRequest& request,
                          std::chrono::milliseconds patience) {
  return exchange_with({AnyStream::endpoint(asio::local::stream_protocol::endpoint(socket_path))},
                       request, nullptr, std::chrono::steady_clock::now() + patience, patience);
}

}  // namespace jobmeter
