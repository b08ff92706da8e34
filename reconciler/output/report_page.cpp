#include "reconciler/output/report_page.h"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "reconciler/analysis/comparability.h"
#include "reconciler/billing/list_price.h"
#include "reconciler/model/wording.h"
#include "reconciler/output/item_tables.h"
#include "reconciler/output/report_charts.h"
#include "reconciler/output/report_tables.h"
#include "reconciler/output/waste_tables.h"

namespace jobmeter {
namespace {

std::string title_of(const ReportKeys& keys) {
  std::vector<std::string> names;
  for (const ReportKey& key : keys)
    names.push_back(key.by == GroupBy::kLabel ? key.label : key.name());
  return fmt::format("By {}", fmt::join(names, " and "));
}

void add_tables_of_runs(const UsageReport& report, ReportPage& page) {
  const ReportSums& sums = report.sums;
  const Currency& unit = report.unit;
  ReportTable by_user = waste_sums_report(sums.users, unit);
  ReportTable usage = usage_report(sums.chosen, report.items, unit);
  if (const auto& before = report.before) {
    by_user = beside_previous(by_user, waste_sums_report(before->users, unit), 0);
    if (report.can_compare_rows) {
      usage = beside_previous(usage, usage_report(before->chosen, *report.items_before, unit),
                              report.months_between);
    }
  }
  page.tables = {
      {"waste", "Jobs that waste what they hold",
       waste_in_words(sums.users.total().waste, {}, unit),
       wasteful_runs_report(sums.waste, unit, report.has_clusters)},
      {"usage", title_of(sums.chosen.keys()),
       report.before && report.can_compare_rows && report.months_between > 0 &&
               std::ranges::any_of(sums.chosen.keys(), &ReportKey::is_time)
           ? fmt::format("In brackets: {} earlier.", counted(report.months_between, "month"))
           : "",
       std::move(usage)}};
  if (!by_user.rows.empty())
    page.tables.insert(page.tables.begin() + 1, {"waste-by-user", "Waste by user", "", by_user});
}

}  // namespace

std::string ReportPage::title() const {
  return first_day.empty() ? "No run lies in this period"
                           : fmt::format("{} to {}", first_day, last_day);
}

std::string ReportPage::file_name_of(const TitledTable& table) const {
  return first_day.empty() ? table.name
                           : fmt::format("{}-{}-to-{}", table.name, first_day, last_day);
}

Html ReportPage::body(const std::function<std::string(const TitledTable&)>& download_url) const {
  Html all = charts;
  for (const TitledTable& one : tables) {
    const ReportTable& table = one.table;
    Html part = html_note(one.note);
    if (!table.rows.empty()) {
      part += html_table(table.columns, table.rows_and_total(),
                         table.total ? "dense totalled paired" : "dense") +
              html(
                  "<p class=\"note download\"><a href=\"{}\" download=\"{}.csv\">Download as "
                  "CSV</a></p>\n",
                  download_url(one), file_name_of(one));
    }
    all += html_section(one.name == "usage" ? "table" : one.name, one.title, part);
  }
  return all;
}

ReportPage report_page(const UsageReport& report) {
  ReportPage page{.note = report.selection, .caveats = report.caveats};
  std::erase(page.caveats, kNoRunMatches);
  if (const UsageTable::Rows& days = report.sums.days.rows(); !days.empty()) {
    page.first_day = std::get<0>(days.begin()->first);
    page.last_day = std::get<0>(days.rbegin()->first);
    const Usage total = report.sums.users.total();
    if (report.before) page.note += Comparability(total, report.before->users.total()).remarks;
    page.note += explain_unknown_cpu_time(total);
    if (report.values_units && total.cost) page.note += fmt::format("{} ", kUnitsValuedNote);
    page.charts = report_charts(report);
    add_tables_of_runs(report, page);
  }
  page.note += fmt::format("Days in {}.", report.calendar.zone_name());
  ReportTable items = items_table(report.items, report.unit);
  if (items.rows.empty()) return page;
  if (report.items_before && (report.can_compare_rows || report.items.time_key() == nullptr))
    items = beside_previous(items, items_table(*report.items_before, report.unit),
                            report.months_between);
  page.tables.push_back({"items", "Storage and other items", "", std::move(items)});
  return page;
}

void print_report_file(std::ostream& out, const ReportPage& page) {
  const auto as_data = [](const TitledTable& one) {
    std::ostringstream csv;
    one.table.write(csv, Format::kCsv);
    return "data:text/csv;charset=utf-8," + url_encoded(csv.str());
  };
  out << html_page_start("Cluster usage: " + page.title())
      << html_header("Cluster usage", page.title(), html_sentence(page.note))
      << html_caveats(page.caveats) << page.body(as_data) << html_page_end();
}

}  // namespace jobmeter
