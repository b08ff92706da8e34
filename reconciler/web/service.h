#pragma once

// From a request to its response: the route, the caller, their scope and the errors.

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "reconciler/web/callers.h"
#include "reconciler/web/pages/pages.h"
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

  // Any thread may call it, and the answer that it returns. The latter thread then keeps a
  // connection to the database.
  AcceptedRequest accept(const HttpRequest& request, const Identify& identify) const;

 private:
  // As far as it is known without the database.
  struct Asked {
    std::string path;  // Without the prefix.
    ParsedTarget target;
    const Route* route = nullptr;
    Identity identity;
  };

  std::string without_prefix(const std::string& target) const;
  Caller caller_named(const std::string& user) const;
  FailedPage failed_page(const Asked& asked) const;
  void check_health(ServiceConnection& connection) const;
  std::optional<Response> look_at(const HttpRequest& request, const Identify& identify,
                                  Asked& asked) const;
  Response respond(const Asked& asked) const;

  ServiceSettings settings_;
  std::vector<Route> routes_ = all_routes();
};

}  // namespace jobmeter
