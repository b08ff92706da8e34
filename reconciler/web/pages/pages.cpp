#include "reconciler/web/pages/pages.h"

namespace jobmeter {
namespace {

Response home_page(const Visit& visit) {
  return {.content_type = kTextType,
          .body = visit.run({"jobs", {{"last", {"20"}}}}).output + '\n' +
                  visit.run({"balance"}).output};
}

}  // namespace

std::vector<Route> page_routes() { return {{"/", home_page}}; }

Response error_page(int status, const std::string& message, const std::string& /*path*/) {
  return {status, kTextType, message + '\n'};
}

}  // namespace jobmeter
