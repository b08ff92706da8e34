#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/trim.hpp>

#include "parsers/values.h"
#include "reconciler/web/pages/answers.h"
#include "reconciler/web/pages/frame.h"
#include "reconciler/web/pages/job_rows.h"

namespace jobmeter {
namespace {

constexpr std::int64_t kJobsOnAPage = 50;

constexpr const char* kSourcesExplained =
    "Cores busy is a job's CPU time against the cores that it held. That is measured on its nodes, "
    "partial if some work may be missing, logged by the scheduler, or else estimated.";

// What the visitor asked the list for. Its parameters are options of `jobmeter jobs`.
struct JobSearch {
  explicit JobSearch(const Visit& visit) : running(visit.query.contains("running")) {
    const std::vector<std::string> of_any = {"user", "account", "queue", "cluster"};
    parameters = given_parameters(visit, of_any);
    if (!running) parameters.merge(given_parameters(visit, {"payer", "outcome"}));
    filter.choices.assign(parameters.begin(), parameters.end());
    if (const auto outcome = visit.parameter("outcome");
        outcome && std::ranges::count(kOutcomeNames, *outcome) == 0) {
      throw HttpError(400,
                      fmt::format("'outcome' takes one of {}", fmt::join(kOutcomeNames, ", ")));
    }
    if (running) {
      filter.running_after = running_cutoff(visit);
    } else {
      filter.ended = period_parameters(visit);
      parameters.merge(given_parameters(visit, {"from", "to", "month"}));
    }
  }

  std::string url(const Visit& visit, QueryParameters more) const {
    more.insert(parameters.begin(), parameters.end());
    if (running) more["running"] = {"1"};
    return page_url(visit, "/jobs", more);
  }

  bool running;
  QueryParameters parameters;
  RunFilter filter;
};

Html search_form(const Visit& visit, const JobSearch& search) {
  const QueryParameters& values = search.parameters;
  Html fields;
  if (sees_other_users(visit) || values.contains("user"))
    fields += text_field(values, "user", "User");
  if (!search.running) fields += text_field(values, "payer", "Payer");
  if (search.running || values.contains("account"))
    fields += text_field(values, "account", "Account");
  fields += text_field(values, "queue", "Queue");
  if (visit.database().clusters().size() > 1 || values.contains("cluster"))
    fields += text_field(values, "cluster", "Cluster");
  QueryParameters cleared;
  if (search.running) {
    fields += html(R"(<input type="hidden" name="running" value="1">)");
    cleared["running"] = {"1"};
  } else {
    std::vector<std::string> outcomes = {""};
    outcomes.insert(outcomes.end(), kOutcomeNames.begin(), kOutcomeNames.end());
    fields += choice_field(values, "outcome", "Outcome", outcomes) +
              period_fields(search.filter.ended, visit.database().calendar());
  }
  return filter_form(
      page_url(visit, "/jobs"), fields,
      values.empty() ? Html() : html_link(page_url(visit, "/jobs", cleared), "Clear"));
}

Html pager(const Visit& visit, const JobSearch& search, std::int64_t page, bool has_older,
           std::int64_t last_page) {
  const auto link = [&](std::int64_t number, const char* relation, const char* text) {
    return html(R"(<a href="{}" rel="{}">{}</a>)",
                search.url(visit, {{"page", {std::to_string(number)}}}), relation, text);
  };
  Html older;
  if (has_older)
    older = page < last_page ? link(page + 1, "next", "Older →") : "For older ones, choose dates.";
  return html("<nav class=\"pager\" aria-label=\"Pages\">{}<span>Page {}</span>{}{}</nav>\n",
              page > 1 ? link(page - 1, "prev", "← Newer") : Html(), page, older,
              html_link(search.url(visit, {{"format", {"csv"}}}), "Download all as CSV"));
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

Response answer_jobs(const Visit& visit) {
  if (const std::string id = boost::trim_copy(visit.parameter("id").value_or("")); !id.empty())
    return {.status = 303, .headers = {{"location", job_url(visit, id)}}};
  const JobSearch search(visit);
  if (visit.parameter("format") == "csv") {
    CommandCall call{"jobs", search.parameters};
    if (search.running) call.options["running"] = {""};
    return csv_download(visit, call, "jobs.csv");
  }
  const std::int64_t last_page =
      std::max<std::int64_t>((visit.store.limits().most_rows - 1) / kJobsOnAPage, 1);
  const std::int64_t page = parse_integer(visit.parameter("page").value_or("1")).value_or(0);
  if (page < 1 || page > last_page)
    throw HttpError(400, fmt::format("'page' takes a number from 1 to {}", last_page));
  const JobRows rows =
      job_rows(visit, search.filter, static_cast<std::size_t>((page - 1) * kJobsOnAPage),
               kJobsOnAPage, sees_other_users(visit));
  const std::string title = search.running ? "Running jobs" : "Jobs that have ended";
  const Html other_list =
      search.running ? html_link(page_url(visit, "/jobs"), "Jobs that have ended")
                     : html_link(page_url(visit, "/jobs", {{"running", {"1"}}}), "Running jobs");
  return framed_page(
      visit, "/jobs", title,
      html_header({}, title, {}, html("<p>{}</p>", other_list)) + search_form(visit, search) +
          (rows.table.empty() ? no_jobs(search, page)
                              : rows.table + pager(visit, search, page, rows.has_older, last_page) +
                                    html_note(kSourcesExplained)));
}

}  // namespace jobmeter
