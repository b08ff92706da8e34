#include "reconciler/output/report_charts.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "reconciler/analysis/comparability.h"
#include "reconciler/billing/dates.h"
#include "reconciler/model/units.h"
#include "reconciler/model/wording.h"
#include "reconciler/output/charts.h"
#include "reconciler/output/report_tables.h"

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
          {"Rest of the cores held", "rest"},
          {"Held, CPU time unknown", "unknown"}};
}

Bar usage_bar(const std::string& label, const Usage& usage) {
  const double rest_s =
      std::max(usage.core_s.or_zero() - usage.unknown_cpu_core_s - usage.cpu_s.or_zero(), 0.0);
  return {label,
          {usage.measured_cpu_s / kSecondsPerHour, usage.logged_cpu_s / kSecondsPerHour,
           usage.estimated_cpu_s / kSecondsPerHour, rest_s / kSecondsPerHour,
           usage.unknown_cpu_core_s / kSecondsPerHour},
          usage.core_s.value ? compact_number(*usage.core_s.value / kSecondsPerHour) : "unknown"};
}

std::string percent_text(std::optional<double> fraction) {
  return fraction ? format_share(*fraction) : "–";
}

Html usage_chart(const Timeline& timeline, bool at_end) {
  std::vector<Bar> bars;
  for (const auto& [date, usage] : timeline) bars.push_back(usage_bar(date, usage));
  return html_note(at_end ? "Hours, each run counted when it ended."
                          : "Hours, each run spread over the time that it lasted.") +
         standing_bars(usage_series(), bars, 5);
}

// With the previous period's core hours in brackets.
std::vector<Bar> largest_bars(const UsageTable& usage, const UsageTable* before) {
  std::vector<Bar> bars;
  for (const UsageRow row : ordered_rows(usage)) {
    if (bars.size() == kMostBars) break;
    const std::string& name = std::get<0>(row->first);
    Bar& bar = bars.emplace_back(usage_bar(name.empty() ? "(none)" : name, row->second));
    if (before == nullptr) continue;
    const Usage* earlier = before->row(name);
    bar.figure += fmt::format(" ({})", earlier == nullptr ? "–" : usage_bar("", *earlier).figure);
  }
  return bars;
}

Html largest_chart(const UsageTable& usage, const UsageTable* before) {
  const std::vector<Bar> bars = largest_bars(usage, before);
  return html_note(
             fmt::format("Core hours of the largest {} of {}.", bars.size(), usage.rows().size())) +
         lying_bars(usage_series(), bars);
}

Html outcomes_chart(const UsageTable& outcomes, const UsageTable* before) {
  std::vector<Bar> bars = largest_bars(outcomes, before);
  const std::vector<UsageRow> rows = ordered_rows(outcomes);
  for (std::size_t i = 0; i < bars.size(); ++i) {
    bars[i].label = in_words(bars[i].label);
    bars[i].figure += ", " + counted(rows[i]->second.runs, "run");
  }
  return html_note("Core hours, by how the run ended.") + lying_bars(usage_series(), bars);
}

Html utilisation_chart(const Utilisation& utilisation) {
  if (!utilisation.capacity().is_known())
    return html_note(html_sentence(utilisation.capacity().doubt()));
  std::vector<UtilisationRow> rows = utilisation.rows({GroupBy::kMonth});
  if (rows.empty()) return html_note("No run ended in this period.");
  const bool by_day = std::ssize(rows) <= kMostDaysCharted / 31;
  if (by_day) rows = utilisation.rows({GroupBy::kDay});
  std::vector<Bar> bars;
  bars.reserve(rows.size());
  for (const UtilisationRow& row : rows) {
    Bar& bar = bars.emplace_back(Bar{by_day ? row.first_day : month_of(row.first_day)});
    for (const auto core_s : {std::optional(row.occupied_core_s), row.reserved_core_s,
                              row.down_core_s, row.idle_core_s})
      bar.values.push_back(100 * row.share_of_capacity(core_s).value_or(0));
  }
  return html_note("Per cent of the cluster's cores. An exclusive run holds whole nodes. " +
                   explain_utilisation(utilisation)) +
         standing_bars({{"Held by runs", "measured"},
                        {"Reserved, not used", "logged"},
                        {"Down", "slow"},
                        {"Idle", "rest"}},
                       bars, 5);
}

std::string wait_text(std::optional<std::int64_t> seconds) {
  if (!seconds) return "–";
  if (*seconds < 60) return fmt::format("{} s", *seconds);
  if (*seconds < 3600) return fmt::format("{} min", (*seconds + 30) / 60);
  return compact_number(static_cast<double>(*seconds) / kSecondsPerHour) + " h";
}

Html waits_chart(const Waits& waits, const Waits* before, WaitsBy by) {
  std::vector<WaitRow> rows = waits.rows(by);
  if (rows.empty()) return html_note("No run's wait is known.");
  if (by == WaitsBy::kQueue) std::ranges::stable_sort(rows, std::greater(), &WaitRow::runs);
  rows.resize(std::min(rows.size(), kMostBars));
  const std::vector<WaitRow> earlier =
      before != nullptr ? before->rows(by) : std::vector<WaitRow>();
  const auto both = [](const WaitRow& row) {
    return wait_text(row.median_s) + " / " + wait_text(row.p90_s);
  };
  std::vector<Bar> bars;
  bars.reserve(rows.size());
  for (const WaitRow& row : rows) {
    const std::string& name = by == WaitsBy::kQueue ? row.queue : row.cores;
    const double median_h = static_cast<double>(row.median_s.value_or(0)) / kSecondsPerHour;
    const double p90_h = static_cast<double>(row.p90_s.value_or(0)) / kSecondsPerHour;
    bars.push_back({name.empty() ? "(none)" : name, {median_h, p90_h - median_h}, both(row)});
    for (const WaitRow& old : earlier) {
      if (old.queue == row.queue && old.cores == row.cores)
        bars.back().figure += " (" + both(old) + ")";
    }
  }
  return html_note(by == WaitsBy::kQueue
                       ? "Median / 90th percentile, in the queues with the most runs."
                       : "Median / 90th percentile, by the number of cores.") +
         lying_bars({{"Median", "measured"}, {"On to the 90th percentile", "rest"}}, bars);
}

Html co2e_chart(const Timeline& timeline, const Usage& total) {
  if (!total.co2e_g.value)
    return html_note("No run has both a figure for energy and a carbon factor.");
  std::vector<Bar> bars;
  bars.reserve(timeline.size());
  for (const auto& [date, usage] : timeline)
    bars.push_back({date, {usage.co2e_g.or_zero() / 1000}});
  return html_note(total.explain_co2e()) + standing_bars({{"kg CO2e", "measured"}}, bars, 3);
}

Html correction_chart(const UsageTable& diagnoses) {
  const auto bar = [](const std::string& label, const Usage& usage) {
    const Missed& missed = usage.missed;
    return Bar{label,
               {usage.cpu_s_in_log / kSecondsPerHour, missed.measured_s / kSecondsPerHour,
                missed.estimated_s / kSecondsPerHour},
               !usage.cpu_s.value
                   ? "unknown"
                   : fmt::format("{} → {}", compact_number(usage.cpu_s_in_log / kSecondsPerHour),
                                 compact_number(usage.cpu_s.or_zero() / kSecondsPerHour))};
  };
  std::vector<Bar> bars = {bar("all runs", diagnoses.total())};
  for (const UsageRow row : ordered_rows(diagnoses))
    bars.push_back(bar(std::get<0>(row->first), row->second));
  return html_note("CPU hours, by what was wrong with the scheduler's figure.") +
         lying_bars({{"In the log", "logged"},
                     {"Missed, measured", "measured"},
                     {"Missed, estimated", "estimated"}},
                    bars);
}

Html efficiency_chart(const ReportSums& sums) {
  std::vector<Bar> bars;
  bars.reserve(sums.efficiencies.size());
  for (const auto& tenth : sums.efficiencies) {
    bars.push_back({fmt::format("{}%+", 10 * bars.size()), {tenth.begin(), tenth.end()}});
  }
  std::vector<Series> series = usage_series();
  series.resize(kCpuSources);
  return html_note(std::string("Core hours, by the share of its cores that a run kept busy.") +
                   (sums.users.total().unknown_cpu_core_s > 0
                        ? " Runs whose CPU time is unknown are left out."
                        : "")) +
         standing_bars(series, bars, 5);
}

Html energy_chart(const Timeline& timeline, const Usage& total) {
  if (!total.energy_j.value) return html_note("No run has a figure for its energy.");
  std::vector<Bar> bars;
  for (const auto& [date, usage] : timeline) {
    bars.push_back({date,
                    {(usage.energy_j.or_zero() - usage.logged_energy_j) / kJoulesPerKwh,
                     usage.logged_energy_j / kJoulesPerKwh}});
  }
  return html_note(fmt::format("kWh of the runs that were metered: {} of the core hours.",
                               percent_text(total.metered_share()))) +
         standing_bars({{"Measured", "measured"}, {"Logged", "logged"}}, bars, 3);
}

// Every day from the first with usage to the last, or every month if those are many.
Timeline timeline_of_sums(const ReportSums& sums, const Calendar& calendar) {
  const auto period_of = [&](const std::string& date) {
    return calendar.period(date).value_or(kAllTime);
  };
  const std::int64_t begin = period_of(std::get<0>(sums.days.rows().begin()->first)).begin;
  const std::int64_t last = period_of(std::get<0>(sums.days.rows().rbegin()->first)).begin;
  const ReportKey step{last < begin + kMostDaysCharted * kDayS ? GroupBy::kDay : GroupBy::kMonth};
  std::map<std::string, Usage> rows;
  for (const auto& [name, usage] : sums.days.rows())
    rows[std::string(step.of_date(std::get<0>(name)))].add(usage);
  // A wrong clock may have put one run centuries from the rest.
  for (std::int64_t time = begin; time <= last && last <= begin + kMostYearsCharted * 366 * kDayS;)
    time =
        period_of(rows.try_emplace(std::string(step.of_date(calendar.day(time)))).first->first).end;
  return {rows.begin(), rows.end()};
}

struct Headline {
  std::string name;
  std::string value;
  std::string remark;
  bool is_known = true;
  bool Comparability::*is_comparable = nullptr;  // Null if it always is.
};

std::vector<Headline> headlines(const ReportSums& sums, const ItemReport& items,
                                const Currency& currency) {
  const Usage total = sums.users.total();
  const auto units = [](std::optional<double> count, double per_unit) {
    return count ? compact_number(*count / per_unit) : "–";
  };
  const WaitRow waits = sums.waits.total();
  const UtilisationRow capacity = sums.utilisation ? sums.utilisation->total() : UtilisationRow();
  const std::optional<double> occupied = capacity.share_occupied();
  const auto money = [](std::optional<Cost> cost) {
    return cost ? compact_number(static_cast<double>(rounded(*cost, 2)) / 100) : "–";
  };
  return {
      {"Runs", with_thousands(std::to_string(total.runs)),
       fmt::format("{} h mean wait", units(total.mean_wait_s(), kSecondsPerHour))},
      {"Core hours", units(total.core_s.value, kSecondsPerHour),
       fmt::format("{} GPU hours", units(total.gpu_s.value, kSecondsPerHour))},
      {"Utilisation", percent_text(occupied),
       capacity.down_core_s > 0 ? percent_text(capacity.net_share_occupied()) + " of what was up"
                                : "of all cores",
       occupied.has_value()},
      {"CPU hours", units(total.cpu_s.value, kSecondsPerHour),
       total.cpu_s.value ? percent_text(total.estimated_share()) + " estimated" : "not known", true,
       &Comparability::of_cpu_time},
      {"Efficiency", percent_text(total.efficiency()),
       total.efficiency()
           ? percent_text(ratio(total.cpu_s_in_log, total.rated_core_s)) + " by the log"
           : "not known",
       true, &Comparability::of_cpu_time},
      {"Median wait", wait_text(waits.median_s), "90% in " + wait_text(waits.p90_s),
       waits.runs > 0},
      {"Energy, kWh", units(total.energy_j.value, kJoulesPerKwh),
       percent_text(total.metered_share()) + " metered", true, &Comparability::of_energy},
      {"CO2e, kg", units(total.co2e_g.value, 1000), "of what is metered",
       total.co2e_g.value.has_value(), &Comparability::of_co2e},
      {"Cost", money(total.cost), currency.code + (items.cost() ? ", of runs" : ""),
       total.cost.has_value()},
      {"Items", money(items.cost()), currency.code, items.cost().has_value()}};
}

Html headline_figures(const UsageReport& report) {
  const std::optional<ReportSums>& before = report.before;
  const std::vector<Headline> now = headlines(report.sums, report.items, report.unit);
  const std::vector<Headline> earlier =
      before ? headlines(*before, *report.items_before, report.unit) : now;
  const Comparability alike(report.sums.users.total(), before ? before->users.total() : Usage());
  Html all;
  for (std::size_t i = 0; i < now.size(); ++i) {
    if (!now[i].is_known) continue;
    const bool is_comparable = now[i].is_comparable == nullptr || alike.*now[i].is_comparable;
    all += html(
        "<div><dt>{}</dt><dd>{}{}<small>{}</small></dd></div>\n", now[i].name, now[i].value,
        before ? html("<small>({})</small>", is_comparable ? earlier[i].value : "not comparable")
               : Html(),
        now[i].remark);
  }
  return html("<dl class=\"figures\">\n{}</dl>\n", all);
}

Html all_charts(const UsageReport& report) {
  const ReportSums& sums = report.sums;
  const Timeline over_time = timeline_of_sums(sums, report.calendar);
  const auto earlier = [&](auto part) { return report.before ? &(*report.before.*part) : nullptr; };
  Html all =
      html_section("usage", "Usage over time", usage_chart(over_time, sums.window.at_end), "wide");
  if (sums.utilisation)
    all += html_section("utilisation", "Utilisation", utilisation_chart(*sums.utilisation), "wide");
  if (sums.utilisation || sums.users.rows().size() > 1)
    all += html_section("users", "Largest users",
                        largest_chart(sums.users, earlier(&ReportSums::users)));
  all += html_section("parents", report.has_parents ? "Largest parent payers" : "Largest payers",
                      largest_chart(sums.parents, earlier(&ReportSums::parents)));
  all += html_section("queue-waits", "Wait by queue",
                      waits_chart(sums.waits, earlier(&ReportSums::waits), WaitsBy::kQueue));
  all += html_section("size-waits", "Wait by job size",
                      waits_chart(sums.waits, earlier(&ReportSums::waits), WaitsBy::kSize));
  all += html_section("outcomes", "Outcomes",
                      outcomes_chart(sums.outcomes, earlier(&ReportSums::outcomes)));
  all += html_section("correction", "Logged against corrected", correction_chart(sums.diagnoses));
  all += html_section("energy", "Energy", energy_chart(over_time, sums.users.total()));
  all += html_section("co2e", "CO2e", co2e_chart(over_time, sums.users.total()));
  all += html_section("efficiency", "Efficiency", efficiency_chart(sums));
  if (report.slow_nodes)
    all += html_section("slow-nodes", "Slow nodes",
                        html_note(report.slow_nodes_since.empty()
                                      ? ""
                                      : fmt::format("By the runs that ended from {} on.",
                                                    report.slow_nodes_since)) +
                            slow_nodes_chart(*report.slow_nodes, report.calendar));
  return html("<div class=\"charts\">\n{}</div>\n", all);
}

}  // namespace

Html slow_nodes_chart(const SlowNodeReport& report, const Calendar& calendar) {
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
  if (bars.empty()) return html_note("No node has recorded its frequency.");
  Html findings;
  for (const std::string& finding : slow_node_findings(report, calendar))
    findings += html("<p class=\"advice\">{}</p>\n", html_sentence(finding));
  if (findings.empty())
    findings = html_note("No node is slow. These are the furthest behind their peers.");
  return findings +
         lying_bars({{"Slow", "slow"}, {"Not slow", "measured"}, {"Short of normal", "rest"}},
                    bars);
}

Html report_charts(const UsageReport& report) {
  return headline_figures(report) + all_charts(report);
}

}  // namespace jobmeter
