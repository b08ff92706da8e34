#include "reconciler/web/pages/pages.h"

#include <fmt/format.h>

#include <algorithm>

#include "reconciler/output/html.h"
#include "reconciler/web/pages/handlers.h"
#include "reconciler/web/pages/site_style.h"

namespace jobmeter {

namespace {

Response style_sheet() {
  return {.content_type = "text/css; charset=utf-8",
          .body = (page_style() + html(kSiteStyle)).str(),
          .headers = {{"cache-control", "max-age=3600"}}};
}

}  // namespace

std::vector<Route> page_routes() {
  const auto with_filters = [](std::vector<std::string> names) {
    names.insert(names.begin(),
                 {"user", "group", "account", "payer", "under", "queue", "qos", "cluster",
                  "application", "outcome", "from", "to", "month", "format"});
    return names;
  };
  return {{"/", answer_overview},
          {"/jobs", answer_jobs, false, with_filters({"running", "page", "id"})},
          {"/jobs/ID", answer_job, false, {"cluster", "at", "page"}},
          {"/payers", answer_payers, true, {"name"}},
          {"/payers/NAME", answer_payer, true, {"month", "invoice", "statement", "format"}},
          {"/reports", answer_reports, true, with_filters({"by", "then", "unit", "table"})},
          {"/nodes", answer_nodes, true, {"from", "to", "month", "cluster", "page"}},
          {.pattern = "/style.css", .fixed = style_sheet()}};
}

void check_parameters(const Route& page, const QueryParameters& query) {
  for (const auto& [name, values] : query) {
    if (std::ranges::count(page.parameters, name) == 0) {
      throw HttpError(400, fmt::format("this page has no parameter '{}'{}{}", name,
                                       page.parameters.empty() ? "" : "; it takes ",
                                       fmt::join(page.parameters, ", ")));
    }
    if (std::ranges::count(values, values.back()) < std::ssize(values))
      throw HttpError(400, fmt::format("'{}' is given more than once", name));
  }
}

}  // namespace jobmeter
