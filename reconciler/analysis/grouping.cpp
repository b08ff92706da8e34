#include "reconciler/analysis/grouping.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace jobmeter {
namespace {

bool is_spread(const ReportWindow& window, const UsePart& part) {
  return !window.at_end && part.spread.length_s() > 0;
}

cctz::civil_day civil_day_at(std::int64_t time, const Calendar& calendar) {
  return cctz::civil_day(cctz::civil_second() + calendar.wall_clock_at(time));
}

}  // namespace

std::optional<int> whole_months_in(Period period, const Calendar& calendar) {
  const cctz::civil_day first = civil_day_at(period.begin, calendar);
  const cctz::civil_day next = civil_day_at(period.end, calendar);
  if (first.day() != 1 || next.day() != 1) return std::nullopt;
  return static_cast<int>(cctz::civil_month(next) - cctz::civil_month(first));
}

Period period_before(Period period, const Calendar& calendar) {
  const cctz::civil_day first = civil_day_at(period.begin, calendar);
  const std::optional<int> months = whole_months_in(period, calendar);
  const cctz::civil_day start = months ? cctz::civil_day(cctz::civil_month(first) - *months)
                                       : first - (civil_day_at(period.end, calendar) - first);
  const auto day =
      calendar.period(fmt::format("{:04}-{:02}-{:02}", start.year(), start.month(), start.day()));
  return {day ? day->begin : 0, period.begin};
}

Share share_in(const ReportWindow& window, const UsePart& part) {
  const bool ends = window.period.begin <= part.end_time && part.end_time < window.period.end;
  double share = ends ? 1 : 0;
  if (is_spread(window, part)) {
    share = static_cast<double>(part.spread.overlap_with(window.period).length_s()) /
            static_cast<double>(part.spread.length_s());
  }
  return {share, share, ends && part.usage.runs > 0};
}

Grouping::Grouping(ReportKeys keys, const ReportWindow& window, const Calendar& calendar,
                   const Payers& payers)
    : keys_(std::move(keys)), window_(window), calendar_(calendar), payers_(payers) {}

const std::vector<Portion>& Grouping::portions_of(const UsePart& part) {
  portions_.clear();
  new_names_.clear();
  Portion whole{share_in(window_, part)};
  if (whole.of_time == 0 && !whole.ends) return portions_;
  for (std::size_t i = 0; i < keys_.size(); ++i) whole.keys.at(i) = value_of(keys_[i], part);
  if (std::ranges::any_of(keys_, &ReportKey::is_time)) {
    divide_by_time(part, whole);
  } else {
    portions_.push_back(whole);
  }
  for (std::size_t i = 0; i < keys_.size(); ++i) {
    if (keys_[i].by == GroupBy::kNode) divide_by_node(*part.run, i);
  }
  return portions_;
}

std::string_view Grouping::value_of(const ReportKey& key, const UsePart& part) const {
  switch (key.by) {
    case GroupBy::kUser:
      return part.user;
    case GroupBy::kGroup:
      return part.group;
    case GroupBy::kAccount:
      return part.account;
    case GroupBy::kQueue:
      return part.queue;
    case GroupBy::kQos:
      return part.qos;
    case GroupBy::kCluster:
      return part.cluster;
    case GroupBy::kDiagnosis:
      return name_of(part.diagnosis);
    case GroupBy::kOutcome:
      return part.outcome ? name_of(*part.outcome) : "";
    case GroupBy::kApplication:
      return part.application;
    default:
      return key.is_of_payer() ? key.of_payer(part.payer, part.start_time, payers_) : "";
  }
}

void Grouping::divide_by_time(const UsePart& part, const Portion& whole) {
  const bool spreads = is_spread(window_, part);
  const std::int64_t first = spreads ? part.spread.begin : part.end_time;
  const std::int64_t last = spreads && !whole.ends ? part.spread.end - 1 : part.end_time;
  for (std::int64_t time = std::max(first, window_.period.begin);
       time <= std::min(last, window_.period.end - 1);) {
    const Day& day = day_around(time);
    Portion& portion =
        portions_.emplace_back(Portion{share_in({day.period, window_.at_end}, part), whole.keys});
    for (std::size_t i = 0; i < keys_.size(); ++i) {
      if (keys_[i].is_time()) portion.keys.at(i) = keys_[i].of_date(day.date);
    }
    time = day.period.end;
  }
}

// Each portion so far is divided further.
void Grouping::divide_by_node(const ReportedRun& run, std::size_t place) {
  const auto nodes = hosts_in(run.hosts);
  if (nodes.empty()) return;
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
  for (const Portion& whole : std::exchange(portions_, {})) {
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      const double share = cores > 0 ? static_cast<double>(nodes[i].cores) / cores
                                     : 1 / static_cast<double>(nodes.size());
      Portion& portion = portions_.emplace_back(whole);
      portion.keys.at(place) = names_by_host_.find(nodes[i].host)->second;
      portion.of_time *= share;
      portion.of_cpu *= all_cpu_s > 0 ? cpu_s[i] / all_cpu_s : share;
    }
  }
}

void Grouping::meet_host(std::string_view host) {
  if (names_by_host_.contains(host)) return;
  node_names_.add(host);
  names_by_host_.emplace(host, node_names_.name_of(host));
  if (node_names_.name_of(host) == short_host_name(host)) return;
  const std::string short_name = short_host_name(host);
  for (auto& [known, name] : names_by_host_) {
    if (!name.starts_with(short_name) || name == node_names_.name_of(known)) continue;
    const std::string before = std::exchange(name, node_names_.name_of(known));
    new_names_.emplace(before, name);
  }
}

const Grouping::Day& Grouping::day_around(std::int64_t time) {
  const auto known = days_.upper_bound(time);
  if (known != days_.end() && known->second.period.begin <= time) return known->second;
  const Period period = calendar_.day_around(time);
  return days_[period.end] = {period, calendar_.day(time)};
}

}  // namespace jobmeter
