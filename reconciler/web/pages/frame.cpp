#include "reconciler/web/pages/frame.h"

#include <fmt/format.h>

#include <algorithm>

#include "parsers/values.h"
#include "reconciler/billing/dates.h"
#include "reconciler/model/run.h"
#include "reconciler/store/listed_runs.h"
#include "reconciler/store/run_periods.h"
#include "reconciler/web/pages/pages.h"

namespace jobmeter {
namespace {

// Links are relative, so that they hold under whatever path a proxy shows the pages.
std::string way_to_top(const std::string& path) {
  std::string way = ".";
  for (auto depth = std::ranges::count(path, '/'); depth > 1; --depth) way += "/..";
  return way;
}

Html framed(const std::string& path, const std::string& title, const Html& menu, const Html& body) {
  const std::string top = way_to_top(path);
  return html_page_start(title + " · jobmeter", top + "/style.css") +
         html(R"(<a class="skip" href="#content">Skip to the content</a>
<nav class="top" aria-label="Main"><a class="brand" href="{}/">jobmeter</a>{}</nav>
<main id="content">
{}</main>
)",
              top, menu, body) +
         html_page_end();
}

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

std::string last_value(const QueryParameters& values, const std::string& name) {
  const auto found = values.find(name);
  return found == values.end() ? "" : found->second.back();
}

std::optional<Period> period_named_by(const Request& request, const std::string& name) {
  const auto text = request.parameter(name);
  const auto period = text ? request.database().calendar().period(*text) : std::nullopt;
  if (period || !text) return period;
  throw HttpError(400, fmt::format("'{}' takes a date such as 2024-03-31, not '{}'", name, *text));
}

}  // namespace

Response framed_page(const Request& request, std::string_view place, const std::string& title,
                     const Html& body) {
  const CallerScope& scope = request.scope();
  const Html footer = html("<footer>Signed in as <b>{}</b>{}. Times are in {}.</footer>\n",
                           scope.user, scope.is_administrator ? ", an administrator" : "",
                           request.database().calendar().zone_name());
  return {.body = framed(request.path, title,
                         menu_of(way_to_top(request.path), place, scope.is_administrator),
                         body + footer)
                      .str()};
}

Response error_page(int status, const std::string& message, const std::string& path) {
  const auto [title, advice] = [&]() -> std::pair<const char*, const char*> {
    if (status == 401) return {"Not signed in", "Open the link that your site gave you."};
    if (status == 404) {
      return {"Not found",
              "You can see your own jobs, and those of payers that you manage. A new job appears "
              "a minute or two after it starts."};
    }
    if (status < 500) return {"That cannot be shown", "Go back, and change what you asked for."};
    return {"No answer for now", "Try again in a moment. If it lasts, tell your administrator."};
  }();
  std::string sentence = message + (message.ends_with('.') ? "" : ".");
  if (sentence[0] >= 'a' && sentence[0] <= 'z') sentence[0] += 'A' - 'a';
  Html body = html_header(fmt::format("Error {}", status), title, {}) +
              empty_state(html_sentence(sentence), advice);
  // A period that takes too long must not bar the way to a shorter one.
  if (status == 503 && (path == "/reports" || path == "/nodes"))
    body += filter_form(
        "." + path, text_field({}, "from", "From", "date") + text_field({}, "to", "To", "date"));
  return {.status = status,
          .body = framed(path, title, status == 401 ? Html() : menu_of(way_to_top(path), "", false),
                         body)
                      .str()};
}

Response csv_download(const Request& request, CommandCall call, const std::string& file_name) {
  call.options["format"] = {"csv"};
  return {
      .content_type = kCsvType,
      .body = request.run(call).output,
      .headers = {{"content-disposition", fmt::format("attachment; filename=\"{}\"", file_name)}}};
}

std::string page_url(const Request& request, std::string_view path, const QueryParameters& query) {
  return fmt::format("{}{}{}", way_to_top(request.path), path, query_string(query));
}

std::string job_url(const Request& request, std::string_view job_id, std::string_view cluster) {
  QueryParameters query;
  if (!cluster.empty()) query["cluster"] = {std::string(cluster)};
  return page_url(request, "/jobs/" + url_encoded(job_id), query);
}

std::string payer_url(const Request& request, std::string_view payer,
                      const QueryParameters& query) {
  return page_url(request, "/payers/" + url_encoded(payer), query);
}

bool sees_other_users(const Request& request) {
  return request.scope().is_administrator || !request.scope().managed_payers.empty();
}

QueryParameters given_parameters(const Request& request, const std::vector<std::string>& names) {
  QueryParameters given;
  for (const std::string& name : names) {
    if (const auto value = request.parameter(name)) given[name] = {*value};
  }
  return given;
}

std::optional<std::string> month_parameter(const Request& request, const std::string& name) {
  auto text = request.parameter(name);
  if (!text || (text->size() == 7 && request.database().calendar().period(*text))) return text;
  throw HttpError(400, fmt::format("'{}' takes a month such as 2024-03, not '{}'", name, *text));
}

std::optional<Period> period_parameters(const Request& request) {
  const auto from = period_named_by(request, "from");
  const auto to = period_named_by(request, "to");
  if (const auto month = month_parameter(request, "month")) {
    if (from || to) throw HttpError(400, "'month' does not go with 'from' or 'to'");
    return month_period(request.database().calendar(), *month);
  }
  if (!from && !to) return std::nullopt;
  const Period period{from ? from->begin : 0, to ? to->end : kLatestTime + 1};
  if (period.begin >= period.end) throw HttpError(400, "the period ends before it begins");
  return period;
}

Period period_or_recent_days(const Request& request) {
  constexpr std::int64_t kRecentDays = 31;
  constexpr std::int64_t kMostRecentRuns = 200'000;
  const Calendar& calendar = request.database().calendar();
  const std::int64_t now = request.now;
  Period period = period_parameters(request).value_or(Period{0, kLatestTime + 1});
  if (period.end > kLatestTime) {
    std::int64_t latest = now;
    list_runs(
        request.database(), {"end_time"}, {.ended = Period{0, now + 1}, .last = 1},
        [&](const auto& row) { latest = parse_integer(row[0].text.value_or("")).value_or(now); });
    period.end = calendar.day_around(std::max(latest, period.begin)).end;
  }
  if (request.parameter("from") || request.parameter("month")) return period;
  period.begin = calendar.day_around(period.end - kRecentDays * kDayS + kDayS / 2).begin;
  if (!request.scope().is_administrator) return period;
  if (const auto too_early =
          latest_end_before(request.database(), period.end, std::nullopt, kMostRecentRuns))
    period.begin = std::max(period.begin, calendar.day_around(*too_early).begin);
  return period;
}

Html empty_state(const Html& what, const std::string& advice) {
  return html("<div class=\"empty\"><p><b>{}</b></p><p>{}</p></div>\n", what,
              html_sentence(advice));
}

Html text_field(const QueryParameters& values, const std::string& name, std::string_view label,
                std::string_view type) {
  return html(R"(<label>{}<input type="{}" name="{}" value="{}" autocapitalize="none"></label>)",
              label, type, name, last_value(values, name));
}

Html choice_field(const QueryParameters& values, const std::string& name, std::string_view label,
                  const std::vector<std::string>& choices) {
  Html options;
  for (const std::string& choice : choices) {
    options += html(R"(<option value="{}"{}>{}</option>)", choice,
                    choice == last_value(values, name) ? html(" selected") : Html(),
                    choice.empty() ? "any" : in_words(choice));
  }
  return html(R"(<label>{}<select name="{}">{}</select></label>)", label, name, options);
}

Html period_fields(std::optional<Period> period, const Calendar& calendar) {
  QueryParameters days;
  if (period && period->begin > 0) days["from"] = {calendar.day(period->begin)};
  if (period && period->end <= kLatestTime) days["to"] = {calendar.day(period->end - 1)};
  return text_field(days, "from", "From", "date") + text_field(days, "to", "To", "date");
}

Html filter_form(const std::string& url, const Html& fields, const Html& links) {
  return html("<form class=\"filters\" action=\"{}\">{}<div><button>Show</button>{}</div></form>\n",
              url, fields, links);
}

std::string in_words(std::string name) {
  std::ranges::replace(name, '_', ' ');
  return name;
}

}  // namespace jobmeter
