#pragma once

// From a request to its response: the route, the caller, their scope and the errors.

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "reconciler/web/callers.h"
#include "reconciler/web/route.h"

namespace jobmeter {

struct ServiceSettings {
  std::filesystem::path database;
  ServedSite site;
  std::vector<std::string> administrators;  // USER or @GROUP.
  ReadLimits limits;
  CommandRunner runner;
};

// Every route, /healthz included.
std::vector<Route> all_routes();

class Service {
 public:
  explicit Service(ServiceSettings settings);

  bool is_lengthy(const HttpRequest& request) const;
  // Any thread may call it, and then keeps a connection to the database.
  Response answer(const HttpRequest& request, const Identify& identify) const;

 private:
  std::string without_prefix(const std::string& target) const;
  Caller caller_named(const std::string& user) const;
  void check_health(ServiceConnection& connection) const;
  Response respond(const HttpRequest& request, const Identify& identify, Identity& identity) const;

  ServiceSettings settings_;
  std::vector<Route> routes_ = all_routes();
};

}  // namespace jobmeter
