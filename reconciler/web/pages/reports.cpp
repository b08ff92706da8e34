#include <fmt/format.h>

#include <algorithm>

#include "reconciler/output/report_page.h"
#include "reconciler/store/policy.h"
#include "reconciler/web/pages/forms.h"
#include "reconciler/web/pages/frame.h"
#include "reconciler/web/pages/handlers.h"

namespace jobmeter {
namespace {

// The form has a field for each of the two keys.
ReportKeys keys_parameter(const Request& request) try {
  const std::string first =
      request.parameter("by").value_or(sees_other_users(request) ? "user" : "payer");
  const auto second = request.parameter("then");
  return parse_report_keys(second ? fmt::format("{},{}", first, *second) : first);
} catch (const std::invalid_argument& error) {
  throw HttpError(400, fmt::format("'by' takes {}", error.what()));
}

Html key_fields(const ReportKeys& keys, const Payers& payers) {
  std::vector<std::string> names(kGroupByNames.begin(), kGroupByNames.end());
  for (const std::string& label : payers.label_names())
    names.push_back(ReportKey{GroupBy::kLabel, label}.name());
  for (const ReportKey& key : keys) {
    if (std::ranges::count(names, key.name()) == 0) names.push_back(key.name());
  }
  const QueryParameters values = {{"by", {keys.front().name()}},
                                  {"then", {keys.size() > 1 ? keys.back().name() : ""}}};
  const Html first = choice_field(values, "by", "Table by", names);
  names.emplace(names.begin());
  return first + choice_field(values, "then", "And by", names, "nothing else");
}

void link_wasteful_jobs(const Request& request, ReportPage& page, const WasteFinder& waste) {
  const auto table = std::ranges::find(page.tables, "waste", &TitledTable::name);
  const std::vector<WastefulRun> runs = waste.worst();
  for (std::size_t i = 0; table != page.tables.end() && i < runs.size(); ++i) {
    Cell& job = table->table.rows.at(i).front();
    job.link = job_url(request, {job.value, runs[i].cluster, runs[i].start_time});
  }
}

Response table_download(const Request& request, const ReportPage& page, Format format) {
  const std::string name =
      parameter_among(request, "table", {kReportTableNames.begin(), kReportTableNames.end()})
          .value_or("usage");
  const auto table = std::ranges::find(page.tables, name, &TitledTable::name);
  if (table == page.tables.end()) throw HttpError(404, "that table has no row in this period");
  std::string whose;
  for (const auto& [filter, values] : given_parameters(request, run_filter_names()))
    whose += values.back() + '-';
  return download(table->table, format, whose + page.file_name_of(*table));
}

}  // namespace

Response answer_reports(const Request& request) {
  const Database& database = request.database();
  const Policy& policy = policy_of(database);
  const Period period = period_or_recent_days(request);
  const ReportKeys keys = keys_parameter(request);
  std::vector<std::string> units = policy.charged_units();
  if (units.empty()) units.push_back(policy.currency.code);
  const std::string unit = parameter_among(request, "unit", units).value_or(units.front());
  const std::string format =
      parameter_among(request, "format", {"html", "csv", "json"}).value_or("html");
  if (format == "html") refuse_parameters(request, {"table"}, "a page; add format=csv");
  const bool is_administrator = request.scope().is_administrator;
  ChosenRuns runs(database, {{period},
                             unit == policy.currency.code ? policy.currency : Currency{unit},
                             filter_parameters(request, run_filter_names())});
  const auto& filters = runs.choice().filters;
  NamesInUse names;
  const UsageReport answer = make_usage_report(
      runs, {.keys = keys,
             .of_all_users = is_administrator && filters.size() == filters.count("cluster"),
             .with_slow_nodes = false,
             .before_choosing = name_collector(names, policy.payers)});
  ReportPage report = report_page(answer);
  if (format != "html")
    return table_download(request, report, format == "csv" ? Format::kCsv : Format::kJson);
  link_wasteful_jobs(request, report, answer.sums.waste);

  Html fields = period_fields(period, database.calendar()) + name_fields(request, names) +
                hidden_fields(given_parameters(request, {"outcome"})) +
                key_fields(keys, policy.payers);
  if (units.size() > 1) fields += choice_field({{"unit", {unit}}}, "unit", "Cost in", units);
  const Html body = report.body([&](const TitledTable& table) {
    QueryParameters query = request.query;
    query["format"] = {"csv"};
    query["table"] = {table.name};
    return page_url(request, "/reports", query);
  });
  const char* const kicker = is_administrator ? "Cluster usage"
                             : sees_other_users(request)
                                 ? "Your usage, and that of the payers you manage"
                                 : "Your usage";
  return framed_page(
      request, "/reports", "Reports",
      html_header(kicker, report.title(), report.note) + html_caveats(report.caveats) +
          filter_form(
              page_url(request, "/reports"), fields,
              filters.empty() ? Html() : html_link(page_url(request, "/reports"), "Clear")) +
          (body.empty() ? empty_state("There is nothing to sum up.",
                                      "Choose other dates, or clear a filter.")
                        : body));
}

}  // namespace jobmeter
