#include "reconciler/web/pages/pages.h"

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
  return {{"/", answer_overview},
          {"/jobs", answer_jobs},
          {"/jobs/ID", answer_job},
          {.pattern = "/payers", .answer = answer_payers, .is_lengthy = true},
          {.pattern = "/payers/NAME", .answer = answer_payer, .is_lengthy = true},
          {.pattern = "/reports", .answer = answer_reports, .is_lengthy = true},
          {.pattern = "/nodes", .answer = answer_nodes, .is_lengthy = true},
          {.pattern = "/style.css", .fixed = style_sheet()}};
}

}  // namespace jobmeter
