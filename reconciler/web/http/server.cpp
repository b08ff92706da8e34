#include "reconciler/web/http/server.h"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <csignal>
#include <filesystem>
#include <list>
#include <set>

#include "parsers/text.h"
#include "reconciler/web/http/beast.h"
#include "reconciler/web/http/fair_queue.h"
#include "reconciler/web/http/unsent_bytes.h"

// clang-format off
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <array>
// clang-format on

namespace jobmeter {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// docs/serve.md states these.
constexpr std::size_t kMostConnections = 512;
constexpr std::uint32_t kLargestRequestBytes = 32 << 10;
constexpr std::size_t kMostUnsentBytes = 32 << 20;  // Of all connections.
constexpr std::size_t kMostWaitingOfUser = 64;      // In one lane.
constexpr std::size_t kAcceptingThreads = 2;
constexpr std::size_t kCheckThreads = 4;
constexpr std::size_t kQuickThreads = 4;
constexpr std::size_t kLengthyThreads = 2;
constexpr auto kTimeToAsk = 10s;
constexpr auto kTimeInQueue = 10s;
constexpr auto kTimeToWaitForRoom = 3s;
constexpr auto kTimeToRead = 60s;
constexpr auto kTimeToReadAtStop = 2s;
constexpr auto kTimeToHangUp = 1s;

}  // namespace

struct HttpListener {
  asio::basic_socket_acceptor<AnyStream> acceptor;
  Responder responder;
  std::string path;  // Of a Unix socket.
};

struct HttpConnection {
  // What it waits for.
  enum class Phase { kRequest, kAnswer, kReader, kHangUp };

  HttpConnection(AnyStream::socket accepted, const HttpListener& from)
      : socket(std::move(accepted)), timer(socket.get_executor()), listener(from) {}

  AnyStream::socket socket;
  asio::steady_timer timer;
  const HttpListener& listener;
  Phase phase = Phase::kRequest;
  Clock::time_point since = Clock::now();  // In that phase.
  boost::beast::flat_buffer buffer{kLargestRequestBytes};
  std::optional<http::request_parser<http::empty_body>> parser;
  HttpRequest request;
  http::response<http::string_body> response;
  std::size_t unsent_bytes = 0;  // Its part of UnsentBytes.
};

using SharedConnection = std::shared_ptr<HttpConnection>;

namespace {

Response refusal(int status, const char* reason) {
  Response response{status, kTextType, std::string(reason) + '\n'};
  if (status == 503) response.headers.emplace("retry-after", "5");
  return response;
}

// Without the query, which may hold a token.
void log_access(const HttpConnection& connection, const Response& response) {
  AsioError gone;
  const std::string peer = connection.listener.path.empty()
                               ? address_of(connection.socket.remote_endpoint(gone))
                               : "proxy";
  const auto word = [](std::string text) {
    std::ranges::replace(text, ' ', '+');
    return text.empty() ? "-" : printable(text);
  };
  const HttpRequest& request = connection.request;
  const std::string line = fmt::format(
      "{:%FT%TZ} {} {} {} {} {} {} {}ms\n", fmt::gmtime(std::time(nullptr)), word(gone ? "" : peer),
      word(response.user), word(request.method),
      word(request.target.substr(0, request.target.find('?'))), response.status,
      response.body.size(),
      connection.phase == HttpConnection::Phase::kAnswer ? (Clock::now() - connection.since) / 1ms
                                                         : 0);
  std::fputs(line.c_str(), stderr);
}

}  // namespace

class HttpServer::Loop {
 public:
  Loop() = default;
  Loop(const Loop&) = delete;
  Loop& operator=(const Loop&) = delete;
  ~Loop() { close_listeners(); }

  HttpListener& add_listener(const AnyStream::endpoint& endpoint, Responder responder) {
    return listeners_.emplace_back(HttpListener{{io, endpoint}, std::move(responder)});
  }

  void run() {
    for (HttpListener& listener : listeners_) accept(listener);
    signals_.async_wait([this](AsioError, int) { stop(); });
    io.run();
    accepting_.join();
    for (LaneThreads& lane : lanes_) lane.threads.join();
  }

  asio::io_context io{1};

 private:
  using Phase = HttpConnection::Phase;

  struct Waiting {
    SharedConnection connection;
    AcceptedRequest request;
  };
  struct LaneThreads {
    explicit LaneThreads(std::size_t count) : queue(count), threads(count) {}
    FairQueue<Waiting> queue;
    asio::thread_pool threads;
  };

  void accept(HttpListener& listener) {
    listener.acceptor.async_accept([this, &listener](AsioError error, AnyStream::socket socket) {
      if (stopping_) return;
      if (error) {
        // Most likely there is no descriptor left, and trying again at once would spin.
        auto pause = std::make_shared<asio::steady_timer>(io, 100ms);
        return pause->async_wait([this, &listener, pause](AsioError) { accept(listener); });
      }
      const bool has_room =
          connections_.size() < kMostConnections ||
          drop_slowest([](const auto& one) { return one.phase != Phase::kAnswer; });
      const auto connection = std::make_shared<HttpConnection>(std::move(socket), listener);
      connections_.insert(connection);
      has_room ? read(connection) : send(connection, refusal(503, "too many connections"), false);
      accept(listener);
    });
  }

  // Slow clients make way for others, and so cannot use up what is limited.
  bool drop_slowest(const std::function<bool(const HttpConnection&)>& may_go) {
    SharedConnection slowest;
    for (const SharedConnection& one : connections_) {
      if (may_go(*one) && (!slowest || one->since < slowest->since)) slowest = one;
    }
    if (slowest) close(slowest);
    return slowest != nullptr;
  }

  void close(const SharedConnection& connection) {
    if (connections_.erase(connection) == 0) return;
    unsent_.remove(connection->unsent_bytes);
    AsioError ignored;
    connection->socket.close(ignored);
    connection->timer.cancel();
  }

  void begin(const SharedConnection& connection, Phase phase, Clock::duration longest) {
    connection->phase = phase;
    connection->since = Clock::now();
    connection->timer.expires_after(longest);
    connection->timer.async_wait([this, connection](AsioError cancelled) {
      if (!cancelled && connection->timer.expiry() <= Clock::now()) close(connection);
    });
  }

  void read(const SharedConnection& connection) {
    begin(connection, Phase::kRequest, kTimeToAsk);
    connection->request = {};
    connection->parser.emplace().header_limit(kLargestRequestBytes);
    http::async_read_header(connection->socket, connection->buffer, *connection->parser,
                            [this, connection](AsioError error, std::size_t) {
                              if (connections_.contains(connection)) received(connection, error);
                            });
  }

  void received(const SharedConnection& connection, AsioError error) {
    if (error == http::error::header_limit || error == http::error::buffer_overflow)
      return send(connection, refusal(431, "a request may have 32 KB at most"), false);
    if (error == http::error::body_limit || (!error && !connection->parser->is_done()))
      return send(connection, refusal(413, "a request may have no body"), false);
    if (error == http::error::end_of_stream || error == http::error::partial_message ||
        error == asio::error::connection_reset) {
      return close(connection);
    }
    if (error) return send(connection, refusal(400, "this is not HTTP"), false);
    const auto& head = connection->parser->get();
    connection->request = {std::string(head.method_string()), std::string(head.target()),
                           headers_of(head), address_of(connection->socket.local_endpoint(error))};
    connection->phase = Phase::kAnswer;
    connection->since = Clock::now();
    connection->timer.expires_at(Clock::time_point::max());
    asio::post(accepting_, [this, connection, busy = asio::make_work_guard(io)] {
      asio::post(io, [this, waiting = Waiting{
                                connection, connection->listener.responder(connection->request)}] {
        line_up(waiting);
      });
    });
  }

  void line_up(const Waiting& waiting) {
    LaneThreads& lane = lanes_.at(static_cast<std::size_t>(waiting.request.lane));
    if (lane.queue.waiting_of(waiting.request.user) >= kMostWaitingOfUser) {
      Response response = refusal(503, "you have too many requests under way");
      response.user = waiting.request.user;
      return send(waiting.connection, std::move(response), false);
    }
    lane.queue.add(waiting.request.user, waiting);
    start_answers(lane);
  }

  void start_answers(LaneThreads& lane) {
    while (auto next = lane.queue.start_next()) {
      asio::post(lane.threads, [this, &lane, waiting = std::move(*next),
                                busy = asio::make_work_guard(io)] { answer(waiting, lane); });
    }
  }

  // On another thread. Nothing else touches the connection meanwhile.
  void answer(const Waiting& waiting, LaneThreads& lane) {
    const SharedConnection& connection = waiting.connection;
    Response response = stopping_ || Clock::now() - connection->since > kTimeInQueue
                            ? refusal(503, "the service is busy, or is stopping")
                            : waiting.request.answer();
    connection->unsent_bytes = connection->request.method == "HEAD" ? 0 : response.body.size();
    // A check cannot wait for others' lists to be read, and its answer is one line.
    unsent_.add(connection->unsent_bytes,
                waiting.request.lane == Lane::kCheck ? 0s : kTimeToWaitForRoom);
    asio::post(io, [this, &lane, connection, user = waiting.request.user,
                    response = std::move(response)]() mutable {
      send(connection, std::move(response), connection->parser->keep_alive() && !stopping_);
      lane.queue.finish(user);
      start_answers(lane);
    });
  }

  void send(const SharedConnection& connection, Response response, bool keep_alive) {
    log_access(*connection, response);
    const auto is_unread = [](const HttpConnection& one) { return !one.response.body().empty(); };
    while (unsent_.is_past_limit() && drop_slowest(is_unread)) {
    }
    auto& message = connection->response;
    message.result(static_cast<unsigned>(response.status));
    message.set(http::field::content_type, response.content_type);
    for (const auto& [name, value] : response.headers) message.insert(name, value);
    message.keep_alive(keep_alive);
    message.content_length(response.body.size());
    if (connection->request.method != "HEAD") message.body() = std::move(response.body);
    begin(connection, Phase::kReader, stopping_ ? kTimeToReadAtStop : kTimeToRead);
    http::async_write(connection->socket, message,
                      [this, connection, keep_alive](AsioError error, std::size_t) {
                        if (error || !connections_.contains(connection)) return close(connection);
                        std::exchange(connection->response, {});  // Assigning keeps the memory.
                        unsent_.remove(std::exchange(connection->unsent_bytes, 0));
                        if (keep_alive && !stopping_) return read(connection);
                        connection->socket.shutdown(asio::socket_base::shutdown_send, error);
                        begin(connection, Phase::kHangUp, kTimeToHangUp);
                        drain(connection);
                      });
  }

  // To close with unread input would reset the connection, and could cost the client its answer.
  void drain(const SharedConnection& connection) {
    connection->buffer.clear();
    connection->socket.async_read_some(connection->buffer.prepare(4096),
                                       [this, connection](AsioError error, std::size_t) {
                                         error ? close(connection) : drain(connection);
                                       });
  }

  void close_listeners() {
    for (HttpListener& listener : listeners_) {
      if (listener.acceptor.is_open() && !listener.path.empty()) unlink(listener.path.c_str());
      AsioError ignored;
      listener.acceptor.close(ignored);
    }
  }

  void stop() {
    stopping_ = true;
    close_listeners();
    for (const SharedConnection& connection : std::set(connections_)) {
      if (connection->phase == Phase::kRequest) close(connection);
      if (connection->phase == Phase::kReader) begin(connection, Phase::kReader, kTimeToReadAtStop);
    }
  }

  asio::signal_set signals_{io, SIGTERM, SIGINT};
  std::list<HttpListener> listeners_;
  std::set<SharedConnection> connections_;
  UnsentBytes unsent_{kMostUnsentBytes};
  std::atomic<bool> stopping_ = false;
  asio::thread_pool accepting_{kAcceptingThreads};
  // In the order of Lane.
  std::array<LaneThreads, 3> lanes_ = {LaneThreads(kCheckThreads), LaneThreads(kQuickThreads),
                                       LaneThreads(kLengthyThreads)};
};

HttpServer::HttpServer() : loop_(std::make_unique<Loop>()) {}
HttpServer::~HttpServer() = default;

std::string HttpServer::listen(const HostAndPort& where, bool loopback_only,
                               Responder responder) try {
  const asio::ip::tcp::endpoint endpoint =
      *asio::ip::tcp::resolver(loop_->io)
           .resolve(where.host, where.port, asio::ip::resolver_base::numeric_service)
           .begin();
  if (loopback_only && !endpoint.address().is_loopback())
    throw std::runtime_error(where.host + " is not a loopback address, such as 127.0.0.1");
  return address_of(loop_->add_listener(endpoint, std::move(responder)).acceptor.local_endpoint());
} catch (const boost::system::system_error& error) {
  throw std::runtime_error(
      fmt::format("cannot listen on {}:{}: {}", where.host, where.port, error.code().message()));
}

void HttpServer::listen_at_path(const std::string& path, std::optional<gid_t> group,
                                Responder responder) try {
  namespace fs = std::filesystem;
  const AnyStream::endpoint endpoint = asio::local::stream_protocol::endpoint(path);
  if (fs::is_socket(fs::symlink_status(path))) {
    AsioError error;
    AnyStream::socket(loop_->io).connect(endpoint, error);
    if (error == asio::error::connection_refused) fs::remove(path);  // Its service was killed.
  }
  // Nobody may open it before it has its group.
  const mode_t usual_mask = umask(0177);
  loop_->add_listener(endpoint, std::move(responder)).path = path;
  umask(usual_mask);
  if ((group && chown(path.c_str(), static_cast<uid_t>(-1), *group) != 0) ||
      chmod(path.c_str(), 0660) != 0) {
    throw std::system_error(errno, std::generic_category(),
                            "cannot give " + path + " to a group that this user is not in");
  }
} catch (const boost::system::system_error& error) {
  throw std::runtime_error(fmt::format("cannot listen on {}: {}", path, error.code().message()));
}

void HttpServer::run() { loop_->run(); }

}  // namespace jobmeter
