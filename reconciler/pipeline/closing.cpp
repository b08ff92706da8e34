#include "reconciler/pipeline/closing.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "reconciler/model/wording.h"
#include "reconciler/pipeline/priced_runs.h"
#include "reconciler/pipeline/prices.h"
#include "reconciler/store/charge_store.h"
#include "reconciler/store/policy_store.h"

namespace jobmeter {
namespace {

constexpr int kLowCoveragePercent = 90;

// The stretches of days on which no logged run ended, and after which no file that was read is
// named: "2026-01-03 to 2026-01-05".
std::vector<std::string> days_without_log(const Database& database, const Cluster& cluster,
                                          Period period) {
  std::set<std::string> named_days;
  for (const std::string& name : source_names(database, cluster)) {
    if (name.size() < 8 || name.ends_with(".jsonl")) continue;
    named_days.insert(
        fmt::format("{}-{}-{}", name.substr(0, 4), name.substr(4, 2), name.substr(6, 2)));
  }
  const Calendar& calendar = database.calendar();
  std::vector<std::string> stretches;
  std::string first;
  for (Period day = calendar.day_around(period.begin); day.begin < period.end;
       day = calendar.day_around(day.end)) {
    const std::string date = calendar.day(day.begin);
    if (named_days.contains(date) || has_logged_run(database, cluster, day)) {
      first.clear();
    } else if (first.empty()) {
      stretches.push_back(first = date);
    } else {
      stretches.back() = fmt::format("{} to {}", first, date);
    }
  }
  return stretches;
}

void warn_of_missing_logs(const Database& database, Period period,
                          std::vector<std::string>& warnings) {
  const std::vector<Cluster> clusters = database.clusters();
  for (const Cluster& cluster : clusters) {
    // A cluster that was silent in the month before too has been retired, or is yet to come.
    const Period lately{period.begin - 31 * kDayS, period.end};
    if (clusters.size() > 1 && !has_logged_run(database, cluster, lately)) continue;
    const auto stretches = days_without_log(database, cluster, period);
    if (stretches.empty()) continue;
    warnings.push_back(fmt::format("no log{} was read for {}",
                                   clusters.size() > 1 ? " of " + cluster.name : "",
                                   fmt::join(stretches, ", ")));
  }
}

struct Doubts {
  double core_s = 0;
  double measured_core_s = 0;
  std::int64_t held = 0;
  std::int64_t unpriced = 0;
  std::int64_t partly_priced = 0;

  void add(const Charge& charge, const Policy& policy) {
    const Terms& terms = charge.terms;
    const auto held_s = static_cast<double>(charge.quantities.counts[kCoreHour]);
    core_s += held_s;
    if (terms.cput_source == Evidence::kMeasured) measured_core_s += held_s;
    if (terms.status == ChargeStatus::kHeld) held += charge.quantities.runs;
    if (terms.status == ChargeStatus::kUnpriced) unpriced += charge.quantities.runs;
    const bool lacks_quantity = std::ranges::any_of(kItems, [&](Item item) {
      const bool lacking = !terms.knows(item) || (item == kCoreHour && terms.has(kNodeSizeUnknown));
      return lacking && price_in(terms, item, policy);
    });
    if (lacks_quantity) partly_priced += charge.quantities.runs;
  }
};

void warn_of_charges(const Database& database, Period period, std::vector<std::string>& warnings) {
  const Policy policy = read_policy(database);
  Doubts doubts;
  for_each_priced_run(database, period, policy, [&](const BillableRun&, const Charge& charge) {
    doubts.add(charge, policy);
  });
  if (doubts.measured_core_s * 100 < doubts.core_s * kLowCoveragePercent) {
    warnings.push_back(
        fmt::format("low coverage: the CPU time of only {}% of the core hours was measured",
                    static_cast<int>(100 * doubts.measured_core_s / doubts.core_s)));
  }
  if (doubts.held > 0) {
    warnings.push_back(fmt::format("{} held as suspect; `jobmeter accept --list` shows which",
                                   counted(doubts.held, "run")));
  }
  if (doubts.unpriced > 0) {
    warnings.push_back(fmt::format("{} unpriced, as no rate was in force at the start",
                                   counted(doubts.unpriced, "run")));
  }
  if (doubts.partly_priced > 0) {
    warnings.push_back(fmt::format("{} partly unpriced, as a quantity or a node's size is unknown",
                                   counted(doubts.partly_priced, "run")));
  }
}

}  // namespace

std::vector<std::string> closing_warnings(const Database& database, const std::string& month,
                                          std::int64_t now) {
  const Calendar& calendar = database.calendar();
  std::vector<std::string> warnings;
  Period period = month_period(calendar, month);
  if (now < period.end) warnings.push_back(month + " is not over yet");

  if (const std::string last_closed = closed_through(database); !last_closed.empty()) {
    period.begin = month_period(calendar, last_closed).end;
  } else if (const auto ends = span_of_run_ends(database); ends && ends->begin < period.begin) {
    period.begin = month_period(calendar, calendar.month(ends->begin)).begin;
  }
  warn_of_missing_logs(database, {period.begin, std::min(period.end, now)}, warnings);
  warn_of_charges(database, period, warnings);
  return warnings;
}

void close_through(Database& database, const std::string& month, const Signature& signature) {
  database.transaction([&] {
    reprice(database, std::nullopt);
    const std::string last_closed = closed_through(database);
    ChargeStore charges(database);
    for (const std::string& open : charged_months(database)) {
      if (open <= last_closed || open > month) continue;
      charges.freeze(open, month_period(database.calendar(), open));
    }
    add_decision(database, {.kind = DecisionKind::kClose, .month = month, .made = signature}, {});
    database.set_setting(kEstimatesFrozenBefore,
                         std::to_string(month_period(database.calendar(), month).end));
  });
}

}  // namespace jobmeter
