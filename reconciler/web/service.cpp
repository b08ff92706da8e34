#include "reconciler/web/service.h"

#include <fmt/format.h>

#include <algorithm>
#include <ctime>

#include "common/messages.h"
#include "parsers/text.h"
#include "reconciler/web/accounts.h"
#include "reconciler/web/api.h"
#include "reconciler/web/pages/pages.h"

namespace jobmeter {
namespace {

constexpr const char* kHealthPath = "/healthz";
constexpr const char* kTrialPath = "/jobs";
constexpr const char* kQuotePath = "/api/v1/quote";

std::string path_in(const std::string& target) { return target.substr(0, target.find('?')); }

ServiceConnection& connection_of_thread(const std::filesystem::path& database) {
  thread_local ServiceConnection connection(database);
  return connection;
}

Response failure(int status, const std::string& message, const std::string& path) {
  const bool for_programs = path.starts_with("/api/") || path == kHealthPath;
  Response response = for_programs ? api_error(status, valid_utf8(message))
                                   : error_page(status, printable(message), path);
  if (status == 405) response.headers.emplace("allow", "GET, HEAD");
  return response;
}

void add_protective_headers(Headers& headers) {
  headers.merge(std::map<std::string, std::string, std::less<>>{
      {"x-content-type-options", "nosniff"}, {"referrer-policy", "no-referrer"}});
  if (!headers.contains("cache-control")) headers.emplace("cache-control", "no-store");
  if (!headers.contains("content-security-policy")) {
    headers.emplace("content-security-policy",
                    "default-src 'none'; style-src 'self'; img-src 'self' data:; form-action "
                    "'self'; base-uri 'none'; frame-ancestors 'none'");
  }
}

}  // namespace

std::vector<Route> all_routes() {
  std::vector<Route> routes = page_routes();
  std::ranges::move(api_routes(), std::back_inserter(routes));
  routes.push_back({.pattern = kHealthPath, .fixed = Response{200, kTextType, "ok\n"}});
  return routes;
}

Service::Service(ServiceSettings settings) : settings_(std::move(settings)) {
  ServiceConnection trial(settings_.database);
  trial.check();
}

// Some proxies take it off, and others leave it on.
std::string Service::without_prefix(const std::string& target) const {
  const std::string& prefix = settings_.site.prefix;
  return target.starts_with(prefix + '/') ? target.substr(prefix.size()) : target;
}

bool Service::is_lengthy(const HttpRequest& request) const {
  try {
    const std::vector<std::string> path = parse_target(without_prefix(request.target)).path;
    return std::ranges::any_of(
        routes_, [&](const Route& route) { return route.is_lengthy && route.match(path); });
  } catch (const HttpError&) {
    return false;
  }
}

Caller Service::caller_named(const std::string& user) const {
  Caller caller{user, groups_of_user(user)};
  caller.is_administrator = std::ranges::any_of(settings_.administrators, [&](const auto& name) {
    return name.starts_with('@') ? std::ranges::count(caller.groups, name.substr(1)) > 0
                                 : name == user;
  });
  return caller;
}

// The list of the latest jobs goes through most of what any page needs, and is quick at any size.
void Service::check_health(ServiceConnection& connection) const {
  connection.check();
  try {
    const auto jobs = std::ranges::find(routes_, kTrialPath, &Route::pattern);
    ScopedDatabase store(connection, {.is_administrator = true}, ReadLimits());
    jobs->answer({settings_.site, kTrialPath, {}, {}, std::time(nullptr), store, settings_.runner});
  } catch (const std::exception& error) {
    throw UnreadableError(fmt::format("{}: {}", kTrialPath, error.what()));
  }
}

Response Service::respond(const HttpRequest& request, const Identify& identify,
                          Identity& identity) const {
  if (request.method != "GET" && request.method != "HEAD")
    throw HttpError(405, "the service only reads, so it takes only GET and HEAD");
  const std::string& prefix = settings_.site.prefix;
  if (!prefix.empty() && path_in(request.target) == prefix) {
    // Relative links need the slash.
    return {
        302, kTextType, "", {{"location", prefix + '/' + request.target.substr(prefix.size())}}};
  }
  const std::string own_target = without_prefix(request.target);
  ParsedTarget target = parse_target(own_target);
  const auto route = std::ranges::find_if(
      routes_, [&](const Route& one) { return one.match(target.path).has_value(); });
  ServiceConnection& connection = connection_of_thread(settings_.database);
  if (route != routes_.end() && route->fixed) {
    if (route->pattern == kHealthPath) check_health(connection);
    return *route->fixed;
  }
  identity = identify(request, target.query);
  if (route == routes_.end()) throw HttpError(404, "there is nothing at this address");

  Caller caller = caller_named(identity.user);
  // The answer to a scheduler's check goes to the user, and so has only what they may see.
  if (const auto user = target.query.find("user"); identity.is_root && !caller.is_administrator &&
                                                   route->pattern == kQuotePath &&
                                                   user != target.query.end()) {
    caller = caller_named(user->second.back());
    caller.is_administrator = false;
  }
  ScopedDatabase store(connection, caller, settings_.limits);
  try {
    return route->answer({settings_.site, path_in(own_target), *route->match(target.path),
                          std::move(target.query), std::time(nullptr), store, settings_.runner});
  } catch (const std::exception&) {
    if (!store.is_out_of_time()) throw;
    throw HttpError(503, fmt::format("the answer takes over {:g} s; ask for a shorter period",
                                     static_cast<double>(store.limits().longest.count()) / 1000));
  }
}

Response Service::answer(const HttpRequest& request, const Identify& identify) const {
  const std::string path = path_in(without_prefix(request.target));
  Identity identity;
  Response response;
  try {
    response = respond(request, identify, identity);
  } catch (const HttpError& error) {
    if (error.status >= 500) warn(error.what());
    response = failure(error.status, error.what(), path);
  } catch (const TooMuchError& error) {
    response = failure(422, error.what(), path);
  } catch (const UnreadableError& error) {
    warn(error.what());
    response = failure(503, "the service cannot read its database; its log says why", path);
  } catch (const std::exception& error) {
    report_error(fmt::format("{}: {}", path, error.what()));
    response = failure(500, "the service has failed; its log says why", path);
  }
  response.headers.merge(identity.headers);
  add_protective_headers(response.headers);
  response.user = identity.user;
  return response;
}

}  // namespace jobmeter
