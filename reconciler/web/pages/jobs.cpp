#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/trim.hpp>

#include "parsers/values.h"
#include "reconciler/web/pages/frame.h"
#include "reconciler/web/pages/handlers.h"
#include "reconciler/web/pages/job_rows.h"

namespace jobmeter {
namespace {

constexpr std::int64_t kJobsOnAPage = 50;

constexpr const char* kSourcesExplained =
    "Cores busy is a job's CPU time against the cores that it held. That is measured on its nodes, "
    "partial if some work may be missing, logged by the scheduler, or else estimated.";

// What the visitor asked the list for. Its parameters are options of `jobmeter jobs`.
struct JobSearch {
  explicit JobSearch(const Request& request) : running(request.query.contains("running")) {
    const std::vector<std::string> of_any = {"user", "account", "queue", "cluster"};
    parameters = given_parameters(request, of_any);
    if (!running) parameters.merge(given_parameters(request, {"payer", "outcome"}));
    filter.choices.assign(parameters.begin(), parameters.end());
    if (const auto outcome = request.parameter("outcome");
        outcome && std::ranges::count(kOutcomeNames, *outcome) == 0) {
      throw HttpError(400,
                      fmt::format("'outcome' takes one of {}", fmt::join(kOutcomeNames, ", ")));
    }
    if (running) {
      filter.running_after = running_cutoff(request);
    } else {
      filter.ended = period_parameters(request);
      parameters.merge(given_parameters(request, {"from", "to", "month"}));
    }
  }

  std::string url(const Request& request, QueryParameters more) const {
    more.insert(parameters.begin(), parameters.end());
    if (running) more["running"] = {"1"};
    return page_url(request, "/jobs", more);
  }

  bool running;
  QueryParameters parameters;
  RunFilter filter;
};

Html search_form(const Request& request, const JobSearch& search) {
  const QueryParameters& values = search.parameters;
  Html fields;
  if (sees_other_users(request) || values.contains("user"))
    fields += text_field(values, "user", "User");
  if (!search.running) fields += text_field(values, "payer", "Payer");
  if (search.running || values.contains("account"))
    fields += text_field(values, "account", "Account");
  fields += text_field(values, "queue", "Queue");
  if (request.database().clusters().size() > 1 || values.contains("cluster"))
    fields += text_field(values, "cluster", "Cluster");
  QueryParameters cleared;
  if (search.running) {
    fields += html(R"(<input type="hidden" name="running" value="1">)");
    cleared["running"] = {"1"};
  } else {
    std::vector<std::string> outcomes = {""};
    outcomes.insert(outcomes.end(), kOutcomeNames.begin(), kOutcomeNames.end());
    fields += choice_field(values, "outcome", "Outcome", outcomes) +
              period_fields(search.filter.ended, request.database().calendar());
  }
  return filter_form(
      page_url(request, "/jobs"), fields,
      values.empty() ? Html() : html_link(page_url(request, "/jobs", cleared), "Clear"));
}

Html pager(const Request& request, const JobSearch& search, std::int64_t page, bool has_older,
           std::int64_t last_page) {
  const auto link = [&](std::int64_t number, const char* relation, const char* text) {
    return html(R"(<a href="{}" rel="{}">{}</a>)",
                search.url(request, {{"page", {std::to_string(number)}}}), relation, text);
  };
  Html older;
  if (has_older)
    older = page < last_page ? link(page + 1, "next", "Older →") : "For older ones, choose dates.";
  return html("<nav class=\"pager\" aria-label=\"Pages\">{}<span>Page {}</span>{}{}</nav>\n",
              page > 1 ? link(page - 1, "prev", "← Newer") : Html(), page, older,
              html_link(search.url(request, {{"format", {"csv"}}}), "Download all as CSV"));
}

Html no_jobs(const JobSearch& search, std::int64_t page) {
  if (page > 1) return empty_state("The list ends before this page.", "Press Show for its start.");
  if (!search.parameters.empty()) {
    return empty_state("No job matches.",
                       "Clear a filter or widen the dates. A name must be given in full.");
  }
  return search.running
             ? empty_state("No job is running.", "Jobs that wait in a queue are not shown here.")
             : empty_state("No job has ended yet.",
                           "Submit one, and it appears here when it ends.");
}

}  // namespace

Response answer_jobs(const Request& request) {
  if (const std::string id = boost::trim_copy(request.parameter("id").value_or("")); !id.empty())
    return {.status = 303, .headers = {{"location", job_url(request, id)}}};
  const JobSearch search(request);
  if (request.parameter("format") == "csv") {
    CommandCall call{"jobs", search.parameters};
    if (search.running) call.options["running"] = {""};
    return csv_download(request, call, "jobs.csv");
  }
  const std::int64_t last_page =
      std::max<std::int64_t>((request.store.limits().most_rows - 1) / kJobsOnAPage, 1);
  const std::int64_t page = parse_integer(request.parameter("page").value_or("1")).value_or(0);
  if (page < 1 || page > last_page)
    throw HttpError(400, fmt::format("'page' takes a number from 1 to {}", last_page));
  const JobRows rows =
      job_rows(request, search.filter, static_cast<std::size_t>((page - 1) * kJobsOnAPage),
               kJobsOnAPage, sees_other_users(request));
  const std::string title = search.running ? "Running jobs" : "Jobs that have ended";
  const Html other_list =
      search.running ? html_link(page_url(request, "/jobs"), "Jobs that have ended")
                     : html_link(page_url(request, "/jobs", {{"running", {"1"}}}), "Running jobs");
  return framed_page(
      request, "/jobs", title,
      html_header({}, title, {}, html("<p>{}</p>", other_list)) + search_form(request, search) +
          (rows.table.empty()
               ? no_jobs(search, page)
               : rows.table + pager(request, search, page, rows.has_older, last_page) +
                     html_note(kSourcesExplained)));
}

}  // namespace jobmeter
