#include <fmt/format.h>
#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <iostream>

#include "parsers/values.h"
#include "reconciler/commands/chassis_map.h"
#include "reconciler/commands/commands.h"
#include "reconciler/commands/remote.h"
#include "reconciler/model/system_accounts.h"
#include "reconciler/web/http/server.h"
#include "reconciler/web/service.h"

namespace jobmeter {
namespace {

bool was_typed(const Arguments& arguments, const std::string& option) {
  return arguments.has(option) && !arguments.from_config.contains(option);
}

std::string prefix_option(const Arguments& arguments) {
  std::string prefix = arguments.get("prefix").value_or("");
  while (prefix.ends_with('/')) prefix.pop_back();
  std::string letters = prefix;
  std::erase(letters, '/');
  if (!prefix.empty() && (!prefix.starts_with('/') || url_encoded(letters) != letters))
    throw UsageError(fmt::format("--prefix takes a path such as /jobmeter, not '{}'", prefix));
  for (const Route& route : all_routes()) {
    if (!prefix.empty() && (route.pattern + '/').starts_with(prefix + '/'))
      throw UsageError(fmt::format("--prefix cannot be {}, which the service uses itself", prefix));
  }
  return prefix;
}

ReadLimits limits_option(const Arguments& arguments) {
  constexpr std::int64_t kMostRows = 1'000'000'000;
  ReadLimits limits;
  limits.most_rows = arguments.count("max-rows").value_or(limits.most_rows);
  if (limits.most_rows == 0 || limits.most_rows > kMostRows)
    throw UsageError("--max-rows takes a number from 1 to a billion");
  if (const auto text = arguments.get("max-seconds")) {
    const double seconds = parse_decimal(*text).value_or(0);
    if (!(seconds >= 0.001 && seconds <= 100))
      throw UsageError(fmt::format("--max-seconds takes 0.001 to 100, not '{}'", *text));
    limits.longest = std::chrono::milliseconds(static_cast<std::int64_t>(seconds * 1000));
  }
  return limits;
}

HostAndPort address_option(const std::string& option, const std::string& text) {
  if (const auto address = parse_host_and_port(text, "")) return *address;
  throw UsageError(
      fmt::format("--{} takes HOST:PORT, such as 10.0.0.1:8431, not '{}'", option, text));
}

std::vector<std::string> administrators_option(const Arguments& arguments) {
  std::vector<std::string> names = arguments.all("admin");
  for (const std::string& name : names) {
    if (name.empty() || name == "@" || name.find(',') != std::string::npos)
      throw UsageError(fmt::format("--admin takes one USER or @GROUP at a time, not '{}'", name));
    if (name.starts_with('@') && !id_of_group(name.substr(1)))
      warn(fmt::format("this system has no group '{}'", name.substr(1)));
  }
  return names;
}

std::optional<gid_t> proxy_group_option(const Arguments& arguments) {
  const auto name = arguments.get("proxy-group");
  if (!name) return std::nullopt;
  if (const auto id = id_of_group(*name)) return id;
  throw std::runtime_error(fmt::format("this system has no group '{}'", *name));
}

Responder responder_of(const Service& service, Identify identify) {
  return [&service, identify = std::move(identify)](const HttpRequest& request) {
    return service.accept(request, identify);
  };
}

void listen_for_site(HttpServer& server, const Service& service, const Arguments& arguments) {
  std::string said;
  if (const auto where = arguments.get("listen")) {
    const std::vector<std::string> others = arguments.all("reached-at");
    for (const std::string& other : others) address_option("reached-at", other);
    const Identify identify = by_munge(arguments.get("munge-socket").value_or(""), others);
    said = fmt::format(
        "Listening on http://{}\n",
        server.listen(address_option("listen", *where), false, responder_of(service, identify)));
  }
  if (const auto path = arguments.get("proxy-socket")) {
    server.listen_at_path(*path, proxy_group_option(arguments),
                          responder_of(service, by_proxy_header()));
    said += fmt::format("Listening on {}\n", *path);
  }
  std::cout << said;
}

void listen_for_trial(HttpServer& server, const Service& service, const Arguments& arguments,
                      const std::string& user) {
  const std::string where =
      was_typed(arguments, "listen") ? arguments.require("listen") : "127.0.0.1:0";
  const std::string token = random_token();
  const std::string address = server.listen(address_option("listen", where), true,
                                            responder_of(service, by_token(token, user)));
  std::cout << fmt::format("http://{}{}/?token={}\n", address, prefix_option(arguments), token);
}

int run_serve(const Arguments& arguments, const std::vector<Command>& commands) {
  if (arguments.has("routes")) {
    for (const Route& route : all_routes()) std::cout << route.pattern << '\n';
    return kExitDone;
  }
  const bool is_trial = arguments.has("try");
  if (is_trial && was_typed(arguments, "proxy-socket"))
    throw UsageError("--try does not go with --proxy-socket");
  if (!is_trial && arguments.has("as")) throw UsageError("--as goes only with --try");
  if (!is_trial && !arguments.has("listen") && !arguments.has("proxy-socket"))
    throw UsageError("give --listen or --proxy-socket, or --try to look around");

  ServiceSettings settings{arguments.require("db"),
                           {prefix_option(arguments), arguments.schedulers},
                           administrators_option(arguments),
                           limits_option(arguments)};
  if (const auto file = arguments.get("chassis-map"))
    settings.site.chassis_map = read_chassis_map(*file);
  settings.runner = runner_of(commands, settings.site);
  const std::string starter = name_of_user(getuid()).value_or(std::to_string(getuid()));
  if (is_trial && !arguments.has("as")) settings.administrators = {starter};
  const Service service(std::move(settings));

  std::signal(SIGPIPE, SIG_IGN);  // A log that nobody reads any more.
  // Large answers then go back to the system, and do not stay with each thread that made one.
  mallopt(M_MMAP_THRESHOLD, 1 << 20);
  mallopt(M_TRIM_THRESHOLD, 4 << 20);
  HttpServer server;
  is_trial ? listen_for_trial(server, service, arguments, arguments.get("as").value_or(starter))
           : listen_for_site(server, service, arguments);
  std::cout.flush();
  server.run();
  return kExitDone;
}

}  // namespace

Command serve_command(std::vector<Command> commands) {
  return {
      .name = "serve",
      .summary = "Show users their own jobs and balances, on login nodes and in browsers",
      .details =
          "It never writes the database. Users see their own runs and their payers' balances, "
          "and managers all of their payers. It logs each request to standard error, and "
          "stops on SIGTERM or Ctrl-C.",
      .options =
          {db_option(),
           {"listen", "HOST:PORT", "for jobmeter on login nodes, known by MUNGE", false, true},
           {"reached-at", "IP:PORT", "what they connect to, if NAT or a tunnel lies between", true,
            true},
           munge_socket_option(),
           {"proxy-socket", "FILE", "for a web server, which names the user in X-Remote-User",
            false, true},
           {"proxy-group", "NAME", "the group that may open that socket", false, true},
           {"prefix", "PATH", "the path under which the proxy shows the service", false, true},
           {"admin", "USER|@GROUP", "sees everything", true, true},
           {"chassis-map", "FILE", "as for `jobmeter nodes`", false, true},
           {"max-rows", "N", "the most runs in one answer (default: 10000)", false, true},
           {"max-seconds", "S", "the longest that one answer may take (default: 10)", false, true},
           {"try", "", "only print a private link, on loopback, at which you see everything"},
           {"as", "USER", "with --try: see only what this user would"},
           {"routes", "", "only list the paths that are served"}},
      .run = [commands = std::move(commands)](const Arguments& arguments) {
        return run_serve(arguments, commands);
      }};
}

}  // namespace jobmeter
