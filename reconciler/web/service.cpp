#include "reconciler/web/service.h"

#include <fmt/format.h>

#include <algorithm>
#include <ctime>

#include "common/messages.h"
#include "parsers/text.h"
#include "reconciler/model/system_accounts.h"
#include "reconciler/store/run_periods.h"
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

bool is_for_programs(const std::string& path) {
  return path.starts_with("/api/") || path == kHealthPath;
}

Response failure(int status, const std::string& message, const FailedPage& page) {
  Response response = is_for_programs(page.path) ? api_error(status, valid_utf8(message))
                                                 : error_page(status, printable(message), page);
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

// `page` tells what was known when the work failed.
template <typename Page, typename Work>
auto or_failure(const Page& page, const Work& work) -> decltype(work()) {
  try {
    return work();
  } catch (const HttpError& error) {
    if (error.status >= 500) warn(error.what());
    return failure(error.status, error.what(), page());
  } catch (const TooMuchError& error) {
    return failure(422, error.what(), page());
  } catch (const UnreadableError& error) {
    warn(error.what());
    return failure(503, "the service cannot read its database; its log says why", page());
  } catch (const std::exception& error) {
    report_error(fmt::format("{}: {}", page().path, error.what()));
    return failure(500, "the service has failed; its log says why", page());
  }
}

std::optional<std::string> user_checked_by_root(const Identity& identity, const Route& route,
                                                const QueryParameters& query) {
  const auto user = query.find("user");
  if (!identity.is_root || route.pattern != kQuotePath || user == query.end()) return std::nullopt;
  return user->second.back();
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

Caller Service::caller_named(const std::string& user) const {
  Caller caller{user, groups_of_user(user)};
  caller.is_administrator = std::ranges::any_of(settings_.administrators, [&](const auto& name) {
    return name.starts_with('@') ? std::ranges::count(caller.groups, name.substr(1)) > 0
                                 : name == user;
  });
  return caller;
}

// The list of the last day's jobs goes through most of what any page needs, and is quick at any
// size.
void Service::check_health(ServiceConnection& connection) const {
  connection.check();
  try {
    const auto jobs = std::ranges::find(routes_, kTrialPath, &Route::pattern);
    ScopedDatabase store(connection, {.is_administrator = true}, ReadLimits());
    const auto ends = span_of_run_ends(store.database());
    const QueryParameters last_day = {
        {"from", {store.database().calendar().day(ends ? ends->end - 1 : 0)}}};
    jobs->answer(
        {settings_.site, kTrialPath, {}, last_day, std::time(nullptr), store, settings_.runner});
  } catch (const std::exception& error) {
    throw UnreadableError(fmt::format("{}: {}", kTrialPath, error.what()));
  }
}

FailedPage Service::failed_page(const Asked& asked) const {
  FailedPage page{asked.path, asked.target.query, asked.route};
  if (!asked.identity.user.empty() && !is_for_programs(asked.path))
    page.caller = caller_named(asked.identity.user);
  return page;
}

// Returns a response if no more is to be done.
std::optional<Response> Service::look_at(const HttpRequest& request, const Identify& identify,
                                         Asked& asked) const {
  if (request.method != "GET" && request.method != "HEAD")
    throw HttpError(405, "the service only reads, so it takes only GET and HEAD");
  const std::string& prefix = settings_.site.prefix;
  if (!prefix.empty() && path_in(request.target) == prefix) {
    // Relative links need the slash.
    return Response{
        302, kTextType, "", {{"location", prefix + '/' + request.target.substr(prefix.size())}}};
  }
  asked.target = parse_target(without_prefix(request.target));
  const auto route = std::ranges::find_if(
      routes_, [&](const Route& one) { return one.match(asked.target.path).has_value(); });
  if (route == routes_.end() || !route->fixed)
    asked.identity = identify(request, asked.target.query);
  if (route == routes_.end()) throw HttpError(404, "there is nothing at this address");
  // Any other site's page could make a browser ask for it.
  if (asked.target.query.contains("reserve") && request.headers.contains("sec-fetch-site"))
    throw HttpError(403, "a browser cannot reserve units");
  asked.route = &*route;
  if (!route->fixed && !is_for_programs(asked.path)) check_parameters(*route, asked.target.query);
  return std::nullopt;
}

Response Service::respond(const Asked& asked) const {
  const Route& route = *asked.route;
  ServiceConnection& connection = connection_of_thread(settings_.database);
  if (route.fixed) {
    if (route.pattern == kHealthPath) check_health(connection);
    return *route.fixed;
  }
  Caller caller = caller_named(asked.identity.user);
  // The answer to a scheduler's check goes to the user, and so has only what they may see.
  if (const auto user = user_checked_by_root(asked.identity, route, asked.target.query);
      user && !caller.is_administrator) {
    caller = caller_named(*user);
    caller.is_administrator = false;
  }
  ScopedDatabase store(connection, caller, settings_.limits);
  try {
    return route.answer({settings_.site, asked.path, route.match(asked.target.path).value(),
                         asked.target.query, std::time(nullptr), store, settings_.runner});
  } catch (const std::exception&) {
    if (!store.is_out_of_time()) throw;
    const bool has_period =
        is_for_programs(asked.path) || std::ranges::count(route.parameters, "from") > 0;
    throw HttpError(503, fmt::format("the answer takes over {:g} s{}",
                                     static_cast<double>(store.limits().longest.count()) / 1000,
                                     has_period ? "; ask for a shorter period" : ""));
  }
}

AcceptedRequest Service::accept(const HttpRequest& request, const Identify& identify) const {
  Asked asked{path_in(without_prefix(request.target))};
  const auto early = or_failure([&] { return failed_page(asked); },
                                [&] { return look_at(request, identify, asked); });
  AcceptedRequest accepted{.user = asked.identity.user};
  if (!early) {
    const QueryParameters& query = asked.target.query;
    if (asked.route->is_lengthy) accepted.lane = Lane::kLengthy;
    if (asked.route->pattern == kQuotePath && query.contains("check")) accepted.lane = Lane::kCheck;
    // Not the user's own share, which they could use up so as to be admitted unchecked.
    if (const auto user = user_checked_by_root(asked.identity, *asked.route, query))
      accepted.user += " for " + *user;
  }
  accepted.answer = [this, asked, early] {
    Response response =
        early ? *early
              : or_failure([&] { return failed_page(asked); }, [&] { return respond(asked); });
    response.headers.insert(asked.identity.headers.begin(), asked.identity.headers.end());
    add_protective_headers(response.headers);
    response.user = asked.identity.user;
    return response;
  };
  return accepted;
}

}  // namespace jobmeter
