#include <fmt/format.h>

#include <algorithm>

#include "reconciler/output/report_page.h"
#include "reconciler/store/policy.h"
#include "reconciler/web/pages/frame.h"
#include "reconciler/web/pages/handlers.h"

namespace jobmeter {
namespace {

GroupBy grouping_parameter(const Request& request) {
  const std::string name =
      request.parameter("by").value_or(sees_other_users(request) ? "user" : "payer");
  if (std::ranges::count(kGroupByNames, name) > 0) return value_named<GroupBy>(name);
  throw HttpError(400, fmt::format("'by' takes one of {}", fmt::join(kGroupByNames, ", ")));
}

// Money comes first, if any rate charges it.
std::vector<std::string> charged_units(const Policy& policy) {
  std::vector<std::string> units;
  for (const Rate& rate : policy.rates) {
    for (const RateCharge& charge : rate.charges) {
      const std::string& unit = charge.unit(policy.currency);
      if (!rate.removed && std::ranges::count(units, unit) == 0)
        units.insert(unit == policy.currency.code ? units.begin() : units.end(), unit);
    }
  }
  if (units.empty()) units.push_back(policy.currency.code);
  return units;
}

void link_wasteful_jobs(const Request& request, ReportTable& waste) {
  for (std::vector<Cell>& row : waste.rows) row[0].link = job_url(request, row[0].value);
}

}  // namespace

Response answer_reports(const Request& request) {
  const Database& database = request.database();
  const Policy& policy = policy_of(database);
  const Period period = period_or_recent_days(request);
  const GroupBy by = grouping_parameter(request);
  const std::vector<std::string> units = charged_units(policy);
  const std::string unit = request.parameter("unit").value_or(units.front());
  if (std::ranges::count(units, unit) == 0)
    throw HttpError(400, fmt::format("'unit' takes one of {}", fmt::join(units, ", ")));
  const auto user = request.parameter("user");
  const auto payer = request.parameter("payer");
  const bool is_administrator = request.scope().is_administrator;

  RunChoice choice{{period}, unit == policy.currency.code ? policy.currency : Currency{unit}};
  if (user) choice.filters["user"] = *user;
  if (payer) choice.filters["payer"] = *payer;
  ChosenRuns runs(database, choice);
  ReportParts parts{
      .by = by, .of_all_users = is_administrator && !user && !payer, .with_slow_nodes = false};
  ReportPage report = report_page(make_usage_report(runs, parts));
  link_wasteful_jobs(request, report.waste);

  QueryParameters values = given_parameters(request, {"user", "payer"});
  values.insert({{"by", {name_of(by)}}, {"unit", {unit}}});
  Html fields = period_fields(period, database.calendar());
  if (sees_other_users(request) || user) fields += text_field(values, "user", "User");
  fields += text_field(values, "payer", "Payer") +
            choice_field(values, "by", "Table by", {kGroupByNames.begin(), kGroupByNames.end()});
  if (units.size() > 1) fields += choice_field(values, "unit", "Cost in", units);
  const Html body = report.body();
  const char* const kicker = is_administrator ? "Cluster usage"
                             : sees_other_users(request)
                                 ? "Your usage, and that of the payers you manage"
                                 : "Your usage";
  return framed_page(request, "/reports", "Reports",
                     html_header(kicker, report.title, report.note) +
                         filter_form(page_url(request, "/reports"), fields) +
                         (body.empty() ? empty_state("There is nothing to sum up.",
                                                     "Choose other dates, or clear a filter.")
                                       : body));
}

}  // namespace jobmeter
