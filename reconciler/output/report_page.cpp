#include "reconciler/output/report_page.h"

#include <fmt/format.h>

#include <algorithm>

#include "reconciler/billing/dates.h"
#include "reconciler/model/units.h"
#include "reconciler/output/charts.h"
#include "reconciler/output/html.h"

namespace jobmeter {
namespace {

using Timeline = std::vector<std::pair<std::string, Usage>>;

constexpr std::size_t kMostBars = 10;
constexpr std::int64_t kMostDaysCharted = 125;
constexpr std::int64_t kMostYearsCharted = 20;

std::vector<Series> usage_series() {
  return {{"CPU time measured", "measured"},
          {"CPU time logged", "logged"},
          {"CPU time estimated", "estimated"},
          {"Rest of the cores held", "rest"}};
}

Bar usage_bar(const std::string& label, const Usage& usage) {
  const double rest_s = std::max(usage.core_s.or_zero() - usage.cpu_s.or_zero(), 0.0);
  return {label,
          {usage.measured_cpu_s / kSecondsPerHour, usage.logged_cpu_s / kSecondsPerHour,
           usage.estimated_cpu_s / kSecondsPerHour, rest_s / kSecondsPerHour},
          compact_number(usage.core_s.or_zero() / kSecondsPerHour)};
}

std::string note(std::string_view text) {
  return fmt::format("<p class=\"note\">{}</p>\n", html_text(text));
}

std::string section(std::string_view id, std::string_view title, const std::string& body,
                    std::string_view style = "") {
  return fmt::format("<section id=\"{}\" class=\"{}\"><h2>{}</h2>\n{}</section>\n", id, style,
                     html_text(title), body);
}

std::string percent_text(std::optional<double> fraction) {
  return fraction ? fmt::format("{:.0f}%", 100 * *fraction) : "–";
}

std::string usage_chart(const Timeline& timeline, bool at_end) {
  std::vector<Bar> bars;
  for (const auto& [date, usage] : timeline) bars.push_back(usage_bar(date, usage));
  return note(at_end ? "Hours, each run counted when it ended."
                     : "Hours, each run spread over the time that it lasted.") +
         standing_bars(usage_series(), bars, 5);
}

std::string users_chart(const UsageTable& users) {
  std::vector<Bar> bars;
  for (const UsageRow row : ordered_rows(users)) {
    if (bars.size() < kMostBars) bars.push_back(usage_bar(row->first, row->second));
  }
  return note(
             fmt::format("Core hours of the largest {} of {}.", bars.size(), users.rows().size())) +
         lying_bars(usage_series(), bars);
}

std::string correction_chart(const UsageTable& diagnoses) {
  const auto bar = [](const std::string& label, const Usage& usage) {
    const Missed& missed = usage.missed;
    return Bar{label,
               {usage.cpu_s_in_log / kSecondsPerHour, missed.measured_s / kSecondsPerHour,
                missed.estimated_s / kSecondsPerHour},
               fmt::format("{} → {}", compact_number(usage.cpu_s_in_log / kSecondsPerHour),
                           compact_number(usage.cpu_s.or_zero() / kSecondsPerHour))};
  };
  std::vector<Bar> bars = {bar("all runs", diagnoses.total())};
  for (const UsageRow row : ordered_rows(diagnoses)) bars.push_back(bar(row->first, row->second));
  return note("CPU hours, by what was wrong with the scheduler's figure.") +
         lying_bars({{"In the log", "logged"},
                     {"Missed, measured", "measured"},
                     {"Missed, estimated", "estimated"}},
                    bars);
}

std::string efficiency_chart(const std::array<std::array<double, 3>, 10>& core_hours) {
  std::vector<Bar> bars;
  bars.reserve(core_hours.size());
  for (const auto& tenth : core_hours) {
    bars.push_back({fmt::format("{}%+", 10 * bars.size()), {tenth.begin(), tenth.end()}});
  }
  std::vector<Series> series = usage_series();
  series.pop_back();
  return note("Core hours, by the share of its cores that a run kept busy.") +
         standing_bars(series, bars, 5);
}

std::string energy_chart(const Timeline& timeline, const Usage& total) {
  if (!total.energy_j.value) return note("No run has a figure for its energy.");
  std::vector<Bar> bars;
  for (const auto& [date, usage] : timeline) {
    bars.push_back({date,
                    {(usage.energy_j.or_zero() - usage.logged_energy_j) / kJoulesPerKwh,
                     usage.logged_energy_j / kJoulesPerKwh}});
  }
  return note(fmt::format("kWh of the runs that were metered: {} of the core hours.",
                          percent_text(ratio(total.metered_core_s, total.core_s.or_zero())))) +
         standing_bars({{"Measured", "measured"}, {"Logged", "logged"}}, bars, 3);
}

std::string slow_nodes_chart(const SlowNodeReport& report, const Calendar& calendar) {
  std::vector<Bar> bars;
  for (const NodeRank& node : report.nodes) {
    if (!node.mhz || bars.size() == kMostBars) continue;
    const auto mhz = static_cast<double>(*node.mhz);
    const bool slow = node.status == NodeStatus::kSlow;
    const std::int64_t normal_mhz = node.peer_mhz.value_or(node.past_mhz.value_or(0));
    bars.push_back(
        {node.host,
         {slow ? mhz : 0, slow ? 0 : mhz, std::max(static_cast<double>(normal_mhz) - mhz, 0.0)},
         fmt::format("{} MHz", *node.mhz)});
  }
  if (bars.empty()) return note("No node has recorded its frequency.");
  std::string html;
  for (const std::string& finding : slow_node_findings(report, calendar)) html += note(finding);
  if (html.empty()) html = note("No node is slow. These are the furthest behind their peers.");
  return html +
         lying_bars({{"Slow", "slow"}, {"Not slow", "measured"}, {"Short of normal", "rest"}},
                    bars);
}

}  // namespace

ReportPage::ReportPage(GroupBy by, const Scope& scope, const Calendar& calendar)
    : scope_(scope),
      calendar_(calendar),
      chosen_(by, scope, calendar),
      days_(GroupBy::kDay, scope, calendar),
      months_(GroupBy::kMonth, scope, calendar),
      users_(GroupBy::kUser, scope, calendar),
      diagnoses_(GroupBy::kDiagnosis, scope, calendar),
      waste_(kWastefulBelowPercent, kMostBars) {}

void ReportPage::add(const ReportedRun& run) {
  for (UsageTable* table : {&chosen_, &days_, &months_, &users_, &diagnoses_}) table->add(run);
  const Portion portion = portion_in(scope_, run);
  if (portion.ends) waste_.add(run);
  if (!run.cput_s || !run.core_s || *run.core_s <= 0) return;
  const auto core_s = static_cast<double>(*run.core_s);
  const double tenth = std::clamp(10 * static_cast<double>(*run.cput_s) / core_s, 0.0, 9.0);
  const std::size_t source = run.cput_source == Evidence::kEstimated ? 2
                             : run.cput_source == Evidence::kLogged  ? 1
                                                                     : 0;
  efficiencies_.at(static_cast<std::size_t>(tenth))[source] +=
      core_s * portion.share / kSecondsPerHour;
}

// Every day from the first with usage to the last, or every month if those are many.
Timeline ReportPage::timeline() const {
  const auto period_of = [&](const std::string& date) {
    return calendar_.period(date).value_or(kAllTime);
  };
  const std::int64_t begin = period_of(days_.rows().begin()->first).begin;
  const std::int64_t last = period_of(days_.rows().rbegin()->first).begin;
  const bool by_day = last < begin + kMostDaysCharted * kDayS;
  const UsageTable::Rows& rows = (by_day ? days_ : months_).rows();
  // A wrong clock may have put one run centuries from the rest.
  if (last > begin + kMostYearsCharted * 366 * kDayS) return {rows.begin(), rows.end()};
  Timeline timeline;
  for (std::int64_t time = begin; time <= last; time = period_of(timeline.back().first).end) {
    const std::string date = by_day ? calendar_.day(time) : calendar_.month(time);
    timeline.emplace_back(date, rows.contains(date) ? rows.at(date) : Usage());
  }
  return timeline;
}

std::string ReportPage::figures(const Currency& currency) const {
  const Usage& total = users_.total();
  std::string html = "<dl class=\"figures\">\n";
  const auto add_figure = [&](const char* name, const std::string& value,
                              const std::string& remark) {
    html += fmt::format("<div><dt>{}</dt><dd>{}<small>{}</small></dd></div>\n", name,
                        html_text(value), html_text(remark));
  };
  const auto units = [](std::optional<double> count, double per_unit) {
    return count ? compact_number(*count / per_unit) : "–";
  };
  add_figure("Runs", with_thousands(std::to_string(total.runs)),
             fmt::format("{} h mean wait", units(total.mean_wait_s(), kSecondsPerHour)));
  add_figure("Core hours", units(total.core_s.value, kSecondsPerHour),
             fmt::format("{} GPU hours", units(total.gpu_s.value, kSecondsPerHour)));
  add_figure("CPU hours", units(total.cpu_s.value, kSecondsPerHour),
             percent_text(ratio(total.estimated_cpu_s, total.cpu_s.or_zero())) + " estimated");
  add_figure("Efficiency", percent_text(total.efficiency()),
             percent_text(ratio(total.cpu_s_in_log, total.rated_core_s)) + " by the log");
  add_figure("Energy, kWh", units(total.energy_j.value, kJoulesPerKwh),
             percent_text(ratio(total.metered_core_s, total.core_s.or_zero())) + " metered");
  if (total.cost) {
    add_figure("Cost", compact_number(static_cast<double>(rounded(*total.cost, 2)) / 100),
               currency.code);
  }
  return html + "</dl>\n";
}

std::string ReportPage::charts(const SlowNodeReport& slow_nodes) const {
  const Timeline over_time = timeline();
  return "<div class=\"charts\">\n" +
         section("usage", "Usage over time", usage_chart(over_time, scope_.at_end), "wide") +
         section("users", "Largest users", users_chart(users_)) +
         section("correction", "Logged against corrected", correction_chart(diagnoses_)) +
         section("efficiency", "Efficiency", efficiency_chart(efficiencies_)) +
         section("energy", "Energy", energy_chart(over_time, users_.total())) +
         section("slow-nodes", "Slow nodes", slow_nodes_chart(slow_nodes, calendar_), "wide") +
         "</div>\n";
}

std::string ReportPage::html(const std::string& selection, const Currency& currency,
                             const SlowNodeReport& slow_nodes) const {
  const UsageTable::Rows& days = days_.rows();
  const std::string title =
      days.empty() ? "No run lies in this period"
                   : fmt::format("{} to {}", days.begin()->first, days.rbegin()->first);
  std::string html =
      html_page_start("Cluster usage: " + title) +
      fmt::format(
          "<header><div><p class=\"kicker\">Cluster usage</p><h1>{}</h1>{}</div></header>\n",
          html_text(title), note(selection + "Days in " + calendar_.zone_name() + "."));
  if (!days.empty()) {
    const ReportTable waste = waste_report(waste_, currency);
    const ReportTable usage = usage_report(chosen_, currency);
    html +=
        figures(currency) + charts(slow_nodes) +
        section("waste", "Jobs that waste what they hold",
                note(waste_.summary()) +
                    (waste.rows.empty() ? "" : html_table(waste.columns, waste.rows, "dense"))) +
        section("table", fmt::format("By {}", name_of(chosen_.by())),
                html_table(usage.columns, usage.rows_and_total(), "dense totalled"));
  }
  return html.append(kHtmlPageEnd);
}

}  // namespace jobmeter
