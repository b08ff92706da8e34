#include <fmt/format.h>

#include <algorithm>

#include "parsers/values.h"
#include "reconciler/answers/running_jobs.h"
#include "reconciler/billing/list_price.h"
#include "reconciler/store/policy.h"
#include "reconciler/web/pages/forms.h"
#include "reconciler/web/pages/frame.h"
#include "reconciler/web/pages/handlers.h"
#include "reconciler/web/pages/job_rows.h"

namespace jobmeter {
namespace {

// One more row is read, to see whether there are older ones.
std::int64_t jobs_on_a_page(const Request& request) {
  return std::clamp<std::int64_t>(request.store.limits().most_rows - 1, 1, 50);
}

constexpr const char* kSourcesExplained =
    "Cores busy is a job's CPU time against the cores that it held. That is measured on its nodes, "
    "partial if some work may be missing, logged by the scheduler, or else estimated.";

// What the visitor asked the list for.
struct JobSearch {
  explicit JobSearch(const Request& request)
      : running(request.query.contains("running") &&
                parameter_among(request, "running", {"1", "0"}) != "0"),
        choice{{kAllTime, true},
               policy_of(request.database()).currency,
               filter_parameters(request, run_filter_names())} {
    parameters = given_parameters(request, run_filter_names());
    for (const auto& [name, value] : choice.filters) {
      if (name == "under") {
        filter.under = value;
      } else {
        filter.choices.emplace_back(
            name == "group" ? "group_name" : name,
            name == "outcome" ? outcomes_meant_by({value}) : std::vector{value});
      }
    }
    if (running) {
      refuse_parameters(request, {"application", "outcome", "from", "to", "month"}, "running jobs");
      choose_running_jobs(request.database(), request.now, filter);
    } else {
      filter.ended = period_parameters(request);
      choice.window.period = filter.ended.value_or(kAllTime);
      parameters.merge(given_parameters(request, {"from", "to", "month"}));
    }
  }

  std::string url(const Request& request, QueryParameters more) const {
    more.insert(parameters.begin(), parameters.end());
    if (running) more["running"] = {"1"};
    return page_url(request, "/jobs", more);
  }

  bool running;
  RunChoice choice;
  QueryParameters parameters;
  RunFilter filter;
};

// The parameters are options of `jobmeter jobs`, but for the payer.
Response jobs_download(const Request& request, const JobSearch& search) {
  refuse_parameters(request, {"page"}, "a download, which has every page");
  CommandCall call{"jobs", search.parameters};
  if (const auto payer = call.options.extract("payer")) call.options["under"] = payer.mapped();
  std::string name = search.running ? "running-jobs" : "jobs";
  for (const auto& [key, values] : search.parameters)
    name += fmt::format("-{}{}", key == "to" ? "to-" : "", values.back());
  if (!search.filter.ended) name += '-' + request.database().calendar().day(request.now);
  if (search.running) call.options["running"] = {""};
  return csv_download(request, call, name);
}

Html search_form(const Request& request, const JobSearch& search, const NamesInUse& names) {
  Html fields = name_fields(request, names);
  QueryParameters cleared;
  if (search.running) {
    if (fields.empty()) return {};
    cleared["running"] = {"1"};
    fields += hidden_fields(cleared);
  } else {
    std::vector<std::string> outcomes = {"", kWentWrong};
    outcomes.insert(outcomes.end(), kOutcomeNames.begin(), kOutcomeNames.end());
    fields += choice_field(search.parameters, "outcome", "Outcome", outcomes) +
              period_fields(search.filter.ended, request.database().calendar());
  }
  return filter_form(
      page_url(request, "/jobs"), fields,
      search.parameters.empty() ? Html() : html_link(page_url(request, "/jobs", cleared), "Clear"));
}

// "1,234 runs, 56.00 core hours, 7.80 EUR"
Html total_of(const Usage& total, const JobSearch& search, const Policy& policy) {
  std::string text = fmt::format("{} {}{}", with_thousands(std::to_string(total.runs)),
                                 search.running ? "job" : "run", total.runs == 1 ? "" : "s");
  if (total.core_s.value) {
    text += fmt::format(", {} core hours{}",
                        with_thousands(hours_cell(total.core_s.value).shown.value_or("")),
                        search.running ? " so far" : "");
  }
  if (total.cost && !search.running) {
    text += fmt::format(", {} {}{}", with_thousands(cost_cell(total.cost, policy.currency).value),
                        policy.currency.code, policy.has_price() ? " before grants" : "");
  }
  return html("<p class=\"total\"><b>{}</b></p>\n", text);
}

Html pager(const Request& request, const JobSearch& search, std::int64_t page, bool has_older,
           std::int64_t last_page, std::int64_t run_count) {
  const auto link = [&](std::int64_t number, const char* relation, const char* text) {
    return html(R"(<a href="{}" rel="{}">{}</a>)",
                search.url(request, {{"page", {std::to_string(number)}}}), relation, text);
  };
  Html older;
  if (has_older)
    older = page < last_page ? link(page + 1, "next", "Older →")
                             : html("<span>For older ones, add a filter.</span>");
  const std::int64_t most = request.store.limits().most_rows;
  const std::int64_t on_a_page = jobs_on_a_page(request);
  return html("<nav class=\"pager\" aria-label=\"Pages\">{}<span>Page {} of {}</span>{}{}</nav>\n",
              page > 1 ? link(page - 1, "prev", "← Newer") : Html(), page,
              with_thousands(std::to_string(
                  std::max((run_count + on_a_page - 1) / on_a_page, page + (has_older ? 1 : 0)))),
              older,
              run_count <= most
                  ? html_link(search.url(request, {{"format", {"csv"}}}), "Download all as CSV")
                  : html("<span class=\"note\">A download takes up to {} runs.</span>",
                         with_thousands(std::to_string(most))));
}

Html no_jobs(const JobSearch& search, std::int64_t page) {
  if (page > 1) return empty_state("The list ends before this page.", "Press Show for its start.");
  if (!search.parameters.empty()) {
    return empty_state("No job matches.", "Clear a filter or widen the dates.");
  }
  return search.running
             ? empty_state("No job is running.", "Jobs that wait in a queue are not shown here.")
             : empty_state("No job has ended yet.",
                           "Submit one, and it appears here when it ends.");
}

}  // namespace

Response answer_jobs(const Request& request) {
  if (const auto id = request.parameter("id")) {
    if (request.query.size() > request.query.count("cluster") + 1)
      throw HttpError(400, "'id' goes only with 'cluster'");
    return {.status = 303,
            .headers = {
                {"location", job_url(request, {*id, request.parameter("cluster").value_or("")})}}};
  }
  const JobSearch search(request);
  if (parameter_among(request, "format", {"csv", "html"}) == "csv")
    return jobs_download(request, search);
  const std::int64_t on_a_page = jobs_on_a_page(request);
  const std::int64_t last_page =
      std::max<std::int64_t>((request.store.limits().most_rows - 1) / on_a_page, 1);
  const std::int64_t page = page_parameter(request, last_page);
  const JobRows rows =
      job_rows(request, search.filter, static_cast<std::size_t>((page - 1) * on_a_page), on_a_page,
               sees_other_users(request));
  ChosenRuns runs(request.database(), search.choice);
  const Html caveats = html_caveats(runs.caveats());
  const RunOverview overview =
      search.running ? overview_of_running(runs, request.now) : overview_of_ended(runs);
  const Policy& policy = policy_of(request.database());
  const Html pages = pager(request, search, page, rows.has_older, last_page, overview.total.runs);
  const std::string title = search.running ? "Running jobs" : "Jobs that have ended";
  const Html other_list =
      search.running ? html_link(page_url(request, "/jobs"), "Jobs that have ended")
                     : html_link(page_url(request, "/jobs", {{"running", {"1"}}}), "Running jobs");
  const bool has_payers_below = search.choice.filter("under") &&
                                policy.payers.ever_below(*search.choice.filter("under")).size() > 1;
  return framed_page(
      request, "/jobs", title,
      html_header({}, title,
                  (has_payers_below ? runs.selection() : "") +
                      (search.running ? explain_freshness(request.database()) : ""),
                  html("<p>{}</p>", other_list)) +
          caveats + search_form(request, search, overview.names) +
          (rows.table.empty()
               ? no_jobs(search, page)
               : total_of(overview.total, search, policy) + pages + rows.table + pages +
                     html_note(fmt::format(
                         "{} {}", kSourcesExplained,
                         policy.has_price() && !search.running ? kUnitsValuedNote : ""))));
}

}  // namespace jobmeter
