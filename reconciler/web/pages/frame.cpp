#include "reconciler/web/pages/frame.h"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "parsers/values.h"
#include "reconciler/answers/caveats.h"
#include "reconciler/billing/dates.h"
#include "reconciler/model/run.h"

namespace jobmeter {
namespace {

Html menu_of(const std::string& top, std::string_view place, bool is_administrator) {
  std::vector<std::pair<const char*, const char*>> entries = {
      {"/", "Overview"}, {"/jobs", "Jobs"}, {"/payers", "Payers"}, {"/reports", "Reports"}};
  if (is_administrator) entries.emplace_back("/nodes", "Nodes");
  Html links;
  for (const auto& [path, name] : entries) {
    links += html(R"(<a href="{}" aria-current="{}">{}</a>)", top + path,
                  path == place ? "page" : "false", name);
  }
  return html(R"(<div class="menu">{}</div><form action="{}" role="search">
<input name="id" placeholder="Job id" aria-label="Job id" required> <button>Find</button></form>)",
              links, top + "/jobs");
}

}  // namespace

// Links are relative, so that they hold under whatever path a proxy shows the pages.
std::string way_to_top(const std::string& path) {
  std::string way = ".";
  for (auto depth = std::ranges::count(path, '/'); depth > 1; --depth) way += "/..";
  return way;
}

Html framed(const std::string& path, std::string_view place, const std::optional<Caller>& caller,
            const std::string& title, const Html& body, const Html& more_footer) {
  const std::string top = way_to_top(path);
  const Html footer = !caller
                          ? Html()
                          : html("<footer>Signed in as <b>{}</b>{}.{}</footer>\n", caller->user,
                                 caller->is_administrator ? ", an administrator" : "", more_footer);
  return html_page_start(title + " · jobmeter", top + "/style.css") +
         html(R"(<a class="skip" href="#content">Skip to the content</a>
<nav class="top" aria-label="Main"><a class="brand" href="{}/">jobmeter</a>{}</nav>
<main id="content">
{}{}</main>
)",
              top, caller ? menu_of(top, place, caller->is_administrator) : Html(), body, footer) +
         html_page_end();
}

Response framed_page(const Request& request, std::string_view place, const std::string& title,
                     const Html& body) {
  const CallerScope& scope = request.scope();
  const Html times = html(" Times are in {}. {}", request.database().calendar().zone_name(),
                          explain_freshness(request.database()));
  return {.body = framed(request.path, place, Caller{scope.user, {}, scope.is_administrator}, title,
                         body, times)
                      .str()};
}

Response download(std::string content, Format format, const std::string& name) {
  const bool is_csv = format == Format::kCsv;
  return {.content_type = is_csv ? kCsvType : kJsonType,
          .body = std::move(content),
          .headers = {{"content-disposition",
                       fmt::format("attachment; filename=\"{}.{}\"", plain_file_name(name),
                                   is_csv ? "csv" : "json")}}};
}

Response download(const ReportTable& table, Format format, const std::string& name) {
  std::ostringstream content;
  table.write(content, format);
  return download(content.str(), format, name);
}

Response csv_download(const Request& request, CommandCall call, const std::string& name) {
  call.options["format"] = {"csv"};
  return download(request.run(call).output, Format::kCsv, name);
}

std::string page_url(const Request& request, std::string_view path, const QueryParameters& query) {
  return fmt::format("{}{}{}", way_to_top(request.path), path, query_string(query));
}

std::string job_url(const Request& request, const JobAddress& job) {
  QueryParameters query;
  if (!job.cluster.empty()) query["cluster"] = {job.cluster};
  if (job.time != 0) query["at"] = {std::to_string(job.time)};
  return page_url(request, "/jobs/" + url_encoded(job.id), query);
}

void link_jobs(const Request& request, PageTable& table) {
  for (std::size_t i = 0; i < table.jobs.size(); ++i)
    table.rows.at(i).front().link = job_url(request, table.jobs[i]);
}

std::string payer_url(const Request& request, std::string_view payer,
                      const QueryParameters& query) {
  return page_url(request, "/payers/" + url_encoded(payer), query);
}

Html list_pager(const Request& request, std::int64_t page, std::int64_t last_page,
                const std::string& section) {
  if (last_page == 1) return {};
  const auto link = [&](std::int64_t number, const char* text) {
    if (number < 1 || number > last_page) return Html();
    QueryParameters query = request.query;
    query["page"] = {std::to_string(number)};
    return html_link(page_url(request, request.path, query) + '#' + section, text);
  };
  return html("<nav class=\"pager\" aria-label=\"Pages\">{}<span>Page {} of {}</span>{}</nav>\n",
              link(page - 1, "← Previous"), page, last_page, link(page + 1, "Next →"));
}

bool sees_other_users(const Request& request) {
  return request.scope().is_administrator || !request.scope().managed_payers.empty();
}

Html empty_state(const Html& what, const std::string& advice) {
  return html("<div class=\"empty\"><p><b>{}</b></p><p>{}</p></div>\n", what,
              html_sentence(advice));
}

}  // namespace jobmeter
