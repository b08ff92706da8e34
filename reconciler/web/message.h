#pragma once

// HTTP requests and responses as plain values. Only web/http/ knows the library behind them.

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace jobmeter {

inline constexpr std::size_t kLargestAnswerBytes = 16 << 20;

// Names are in lower case.
using Headers = std::multimap<std::string, std::string, std::less<>>;
// A name without a value, as in `?running`, has an empty one.
using QueryParameters = std::map<std::string, std::vector<std::string>, std::less<>>;

struct HttpRequest {
  std::string method;
  std::string target;  // As it was sent.
  Headers headers;
  std::string local_address;  // On which it came in, such as 10.0.0.1:8431.

  // Nothing unless it was sent exactly once.
  std::optional<std::string> header(std::string_view name) const;
};

inline constexpr const char* kHtmlType = "text/html; charset=utf-8";
inline constexpr const char* kTextType = "text/plain; charset=utf-8";
inline constexpr const char* kCsvType = "text/csv; charset=utf-8";
inline constexpr const char* kJsonType = "application/json";

struct Response {
  int status = 200;
  std::string content_type = kHtmlType;
  std::string body;
  Headers headers;
  std::string user;  // For the access log.
};

// Each lane has threads of its own, so that no request waits for those of another lane.
enum class Lane : std::uint8_t { kCheck, kQuick, kLengthy };

// A request whose caller is known, and that waits for its turn.
struct AcceptedRequest {
  Lane lane = Lane::kQuick;
  std::string user;                  // Whose share of the lane it takes.
  std::function<Response()> answer;  // It must not throw.
};

// Thrown to answer with this status, and a message for the caller.
class HttpError : public std::runtime_error {
 public:
  HttpError(int code, const std::string& message) : std::runtime_error(message), status(code) {}
  int status;
};

// A request's target, decoded.
struct ParsedTarget {
  std::vector<std::string> path;  // Between its slashes.
  QueryParameters query;
};

// Throws HttpError.
ParsedTarget parse_target(std::string_view target);

struct HostAndPort {
  std::string host;
  std::string port;
};

// Of "host:8431" or "[fd00::1]:8431". Without a `usual_port`, the text must have one.
std::optional<HostAndPort> parse_host_and_port(std::string_view text, std::string_view usual_port);

// The reverse of url_encoded().
std::string url_decoded(std::string_view text);  // Throws HttpError.

// "?a=1&b=2", or nothing.
std::string query_string(const QueryParameters& query);

}  // namespace jobmeter
