#include "reconciler/web/api.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "parsers/values.h"
#include "reconciler/output/html.h"
#include "reconciler/output/listing.h"

namespace jobmeter {
namespace {

constexpr const char* kExitStatusHeader = "jobmeter-exit-status";
constexpr const char* kWarningHeader = "jobmeter-warning";
constexpr const char* kErrorHeader = "jobmeter-error";
constexpr std::size_t kLongestMessage = 1000;  // Proxies take only 4 KB of headers.

struct ServedCommand {
  std::string_view name;
  std::string_view pattern;
  bool is_lengthy = false;
};

constexpr std::array<ServedCommand, 14> kServedCommands = {
    {{"jobs", "/api/v1/jobs"},
     {"job", "/api/v1/jobs/ID"},
     {"balance", "/api/v1/balances"},
     {"allocation history", "/api/v1/history", true},
     {"quote", "/api/v1/quote"},
     {"refusals", "/api/v1/refusals"},
     {"invoice", "/api/v1/invoices", true},
     {"usage list", "/api/v1/usage", true},
     {"report", "/api/v1/reports", true},
     {"report items", "/api/v1/reports/items", true},
     {"report missed", "/api/v1/reports/missed", true},
     {"report utilisation", "/api/v1/reports/utilisation", true},
     {"report waits", "/api/v1/reports/waits", true},
     {"report waste", "/api/v1/reports/waste", true}}};

std::string as_header(const std::string& message) {
  return url_encoded(message.substr(0, kLongestMessage));
}

Response answer_with(const ServedCommand& command, const Request& request) {
  CommandCall call{std::string(command.name), request.query, request.names};
  call.options.try_emplace("format", std::vector<std::string>{"json"});
  CommandResult result = request.run(call);
  Response response{200, kTextType, std::move(result.output)};
  const std::string format = call.options.contains("check") ? "" : call.options["format"].back();
  if (format == "json") response.content_type = kJsonType;
  if (format == "csv") response.content_type = kCsvType;
  if (format == "html") {
    response.content_type = kHtmlType;
    response.headers.emplace("content-security-policy",
                             "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src "
                             "data:; frame-ancestors 'none'");
  }
  response.headers.emplace(kExitStatusHeader, std::to_string(result.exit_status));
  for (const std::string& warning : result.warnings)
    response.headers.emplace(kWarningHeader, as_header(warning));
  return response;
}

}  // namespace

std::vector<Route> api_routes() {
  std::vector<Route> routes;
  routes.reserve(kServedCommands.size());
  for (const ServedCommand& command : kServedCommands) {
    routes.push_back({std::string(command.pattern),
                      [&command](const Request& request) { return answer_with(command, request); },
                      command.is_lengthy});
  }
  return routes;
}

Response api_error(int status, const std::string& message) {
  return {status,
          kJsonType,
          to_json_object({"error"}, {message}) + '\n',
          {{kErrorHeader, as_header(message)}}};
}

std::string target_of(const CommandCall& call) {
  const auto* command = std::ranges::find(kServedCommands, call.name, &ServedCommand::name);
  if (command == kServedCommands.end()) throw std::logic_error(call.name + " is not served");
  std::string path(command->pattern);
  if (!call.operands.empty())
    path = path.substr(0, path.rfind('/') + 1) + url_encoded(call.operands.front());
  QueryParameters query = call.options;
  query.try_emplace("format", std::vector<std::string>{"table"});
  return path + query_string(query);
}

CommandResult result_in(Response response) {
  const Headers& headers = response.headers;
  if (const auto error = headers.find(kErrorHeader); error != headers.end())
    throw HttpError(response.status, url_decoded(error->second));
  const auto exit = headers.find(kExitStatusHeader);
  const auto status = exit == headers.end() ? std::nullopt : parse_integer(exit->second);
  if (!status) {
    throw std::runtime_error(
        fmt::format("it answers with HTTP status {}: {}", response.status,
                    response.body.substr(0, response.body.find('\n')).substr(0, kLongestMessage)));
  }
  CommandResult result{static_cast<int>(*status), std::move(response.body)};
  for (auto [at, end] = headers.equal_range(kWarningHeader); at != end; ++at)
    result.warnings.push_back(url_decoded(at->second));
  return result;
}

}  // namespace jobmeter
