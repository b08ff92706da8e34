#include <fmt/format.h>

#include "reconciler/answers/balances.h"
#include "reconciler/answers/refused_jobs.h"
#include "reconciler/answers/running_jobs.h"
#include "reconciler/store/policy.h"
#include "reconciler/web/pages/balance_cards.h"
#include "reconciler/web/pages/frame.h"
#include "reconciler/web/pages/handlers.h"
#include "reconciler/web/pages/job_rows.h"
#include "reconciler/web/pages/storage.h"

namespace jobmeter {
namespace {

constexpr std::size_t kMostPayersOnOverview = 12;
constexpr std::size_t kRunningOnOverview = 5;
constexpr std::size_t kEndedOnOverview = 10;

Html more_link(const std::string& url, const Html& text) {
  return html("<p class=\"more\">{}</p>\n", html_link(url, text));
}

// Nothing at a site that grants nothing.
Html overview_balances(const Request& request) {
  const Policy& policy = policy_of(request.database());
  if (policy.grants.empty() && policy.limits.empty()) return {};
  PayerNames payers = payers_with_balances(policy, request.database().calendar().day(request.now));
  std::erase_if(payers,
                [&](const std::string& payer) { return !request.scope().sees_balance_of(payer); });
  if (payers.size() > kMostPayersOnOverview) {
    return html_section("balances", "Balances",
                        more_link(page_url(request, "/payers"),
                                  fmt::format("See the balances of {} payers", payers.size())));
  }
  // The limits on other users are on their payers' pages.
  const auto answer =
      balances_of(request.database(), policy, std::nullopt, request.now, request.scope().user);
  const std::vector<Balance>& balances = answer.balances;
  return html_section("balances", "Balances",
                      balances.empty()
                          ? empty_state("None of your payers has a grant.",
                                        "If you expected one, ask your administrator.")
                          : html_caveats(answer.caveats) + balance_cards(request, balances, true));
}

// Nothing unless the check has refused one of the caller's jobs lately.
Html overview_refusals(const Request& request) {
  constexpr std::int64_t kLatelyS = 7 * kDayS;
  constexpr std::size_t kMostShown = 5;
  const Database& database = request.database();
  const auto jobs = refused_jobs(database, request.scope().user, std::nullopt).jobs;
  std::vector<std::vector<Cell>> rows;
  for (auto job = jobs.rbegin(); job != jobs.rend() && rows.size() < kMostShown; ++job) {
    if (job->time > request.now - kLatelyS)
      rows.push_back({database.calendar().date_time(job->time), job->reason});
  }
  return rows.empty()
             ? Html()
             : html_section("refused", "Refused lately", html_table({"Submitted", "Why"}, rows));
}

}  // namespace

Response answer_overview(const Request& request) {
  const bool of_all = request.scope().is_administrator;
  RunFilter filter;
  QueryParameters whose;
  if (!of_all && sees_other_users(request)) {
    filter.choices.push_back({"user", {request.scope().user}});
    whose["user"] = {request.scope().user};
  }
  const JobRows ended = job_rows(request, filter, 0, kEndedOnOverview, of_all);
  const std::string all_ended = page_url(request, "/jobs", whose);
  choose_running_jobs(request.database(), request.now, filter);
  whose["running"] = {"1"};
  const JobRows running = job_rows(request, filter, 0, kRunningOnOverview, of_all);

  Html running_part = running.table;
  if (running_part.empty())
    running_part = html_note("No job is running. Jobs that wait in a queue are not shown here.");
  if (running.has_older)
    running_part += more_link(page_url(request, "/jobs", whose), "All running jobs");
  const Html ended_part =
      !ended.table.empty() ? ended.table + more_link(all_ended, "All jobs, with filters and CSV")
      : of_all             ? empty_state("No job has been read yet.",
                                         "`jobmeter reconcile` reads the scheduler's logs into this database.")
                           : empty_state(html("No job of {} has ended yet.", request.scope().user),
                                         "Submit one, and it appears here. If you have, your name on the "
                                                     "cluster may be another: tell your administrator.");
  const std::string title = of_all ? "The site's jobs" : "Your jobs";
  return framed_page(request, "/", title,
                     html_header({}, title, explain_freshness(request.database())) +
                         html_caveats(caveats_on_recent_runs(request.database(), request.now)) +
                         overview_balances(request) + overview_refusals(request) +
                         own_storage_section(request) +
                         html_section("running", "Running", running_part) +
                         html_section("recent", "Recently ended", ended_part));
}

}  // namespace jobmeter
