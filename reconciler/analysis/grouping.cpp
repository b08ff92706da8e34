#include "reconciler/analysis/grouping.h"

#include <cctz/civil_time.h>
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "reconciler/billing/node_sizes.h"
#include "reconciler/model/hosts.h"

namespace jobmeter {
namespace {

std::string_view key_of(const ReportedRun& run, GroupBy by) {
  switch (by) {
    case GroupBy::kUser:
      return run.user;
    case GroupBy::kGroup:
      return run.group;
    case GroupBy::kAccount:
      return run.account;
    case GroupBy::kPayer:
      return run.payer;
    case GroupBy::kQueue:
      return run.queue;
    case GroupBy::kCluster:
      return run.cluster;
    case GroupBy::kDiagnosis:
      return name_of(run.diagnosis);
    case GroupBy::kOutcome:
      return run.outcome ? name_of(*run.outcome) : "";
    case GroupBy::kApplication:
      return run.application;
    case GroupBy::kParent:
      return run.parent_payer;
    case GroupBy::kTopPayer:
      return run.top_payer;
    default:
      return {};
  }
}

bool is_spread(const ReportWindow& window, const ReportedRun& run) {
  return !window.at_end && spread_s_of(run.start_time, run.end_time) > 0;
}

}  // namespace

Period period_before(Period period, const Calendar& calendar) {
  const auto day_at = [&](std::int64_t time) {
    return cctz::civil_day(cctz::civil_second() + calendar.wall_clock_at(time));
  };
  const cctz::civil_day first = day_at(period.begin);
  const cctz::civil_day next = day_at(period.end);
  const cctz::civil_month month(first);
  const cctz::civil_day start = first.day() == 1 && next.day() == 1
                                    ? cctz::civil_day(month - (cctz::civil_month(next) - month))
                                    : first - (next - first);
  const auto day =
      calendar.period(fmt::format("{:04}-{:02}-{:02}", start.year(), start.month(), start.day()));
  return {day ? day->begin : 0, period.begin};
}

Portion portion_in(const ReportWindow& window, const ReportedRun& run) {
  const bool ends = window.period.begin <= run.end_time && run.end_time < window.period.end;
  double share = ends ? 1 : 0;
  if (is_spread(window, run)) {
    const std::int64_t overlap_s =
        std::min(run.end_time, window.period.end) - std::max(run.start_time, window.period.begin);
    share = static_cast<double>(std::max<std::int64_t>(overlap_s, 0)) /
            static_cast<double>(run.end_time - run.start_time);
  }
  return {.share = share, .cpu_share = share, .ends = ends};
}

const std::vector<Portion>& Grouping::portions_of(const ReportedRun& run) {
  portions_.clear();
  new_keys_.clear();
  Portion whole = portion_in(window_, run);
  if (whole.share == 0 && !whole.ends) return portions_;
  if (is_over_time(by_)) {
    divide_by_time(run);
  } else if (by_ == GroupBy::kNode) {
    divide_by_node(run, whole);
  } else {
    whole.key = key_of(run, by_);
    portions_.push_back(whole);
  }
  return portions_;
}

void Grouping::divide_by_time(const ReportedRun& run) {
  const std::size_t key_size =
      std::string_view(by_ == GroupBy::kDay ? "YYYY-MM-DD" : "YYYY-MM").size();
  const std::int64_t first = is_spread(window_, run) ? run.start_time : run.end_time;
  const std::int64_t last = std::min(run.end_time, window_.period.end - 1);
  for (std::int64_t time = std::max(first, window_.period.begin); time <= last;) {
    const Day& day = day_around(time);
    Portion& portion = portions_.emplace_back(portion_in({day.period, window_.at_end}, run));
    portion.key = std::string_view(day.date).substr(0, key_size);
    time = day.period.end;
  }
}

void Grouping::divide_by_node(const ReportedRun& run, const Portion& whole) {
  const auto nodes = hosts_in(run.hosts);
  double cores = 0;
  for (const HostCores& node : nodes) {
    meet_host(node.host);
    cores += static_cast<double>(node.cores);
  }
  std::vector<double> cpu_s(nodes.size());
  double all_cpu_s = 0;
  if (run.cput_source == Evidence::kMeasured || run.cput_source == Evidence::kPartial) {
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      if (const RecordedNode* record = run.recorded_node(nodes[i].host)) cpu_s[i] = record->cpu_s;
      all_cpu_s += cpu_s[i];
    }
  }
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    const double share = cores > 0 ? static_cast<double>(nodes[i].cores) / cores
                                   : 1 / static_cast<double>(nodes.size());
    const double cpu_share = all_cpu_s > 0 ? cpu_s[i] / all_cpu_s : share;
    portions_.push_back({keys_by_host_.find(nodes[i].host)->second, whole.share * share,
                         whole.share * cpu_share, whole.ends});
  }
  if (nodes.empty()) portions_.push_back(whole);
}

void Grouping::meet_host(std::string_view host) {
  if (keys_by_host_.contains(host)) return;
  node_names_.add(host);
  keys_by_host_.emplace(host, node_names_.name_of(host));
  if (node_names_.name_of(host) == short_host_name(host)) return;
  const std::string short_name = short_host_name(host);
  for (auto& [known, key] : keys_by_host_) {
    if (!key.starts_with(short_name) || key == node_names_.name_of(known)) continue;
    const std::string before = std::exchange(key, node_names_.name_of(known));
    new_keys_.emplace(before, key);
  }
}

const Grouping::Day& Grouping::day_around(std::int64_t time) {
  const auto known = days_.upper_bound(time);
  if (known != days_.end() && known->second.period.begin <= time) return known->second;
  const Period period = calendar_.day_around(time);
  return days_[period.end] = {period, calendar_.day(time)};
}

}  // namespace jobmeter
