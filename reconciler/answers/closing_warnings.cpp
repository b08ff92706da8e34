#include "reconciler/answers/closing_warnings.h"

#include <fmt/format.h>

#include <algorithm>

#include "reconciler/answers/items.h"
#include "reconciler/answers/missing_input.h"
#include "reconciler/charging/priced_runs.h"
#include "reconciler/model/wording.h"
#include "reconciler/store/invoices.h"
#include "reconciler/store/policy.h"
#include "reconciler/store/run_periods.h"

namespace jobmeter {
namespace {

constexpr int kLowCoveragePercent = 90;

struct Doubts {
  double core_s = 0;
  double measured_core_s = 0;
  std::int64_t held = 0;
  std::int64_t unpriced = 0;
  std::int64_t partly_priced = 0;
  std::int64_t not_in_full = 0;
  std::int64_t not_member = 0;

  void add(const Charge& charge, const Policy& policy) {
    const Terms& terms = charge.terms;
    const auto occupied_s = static_cast<double>(charge.quantities.counts[kCoreHour]);
    core_s += occupied_s;
    if (terms.cput_source == Evidence::kMeasured) measured_core_s += occupied_s;
    if (terms.status == ChargeStatus::kHeld) held += charge.quantities.runs;
    if (terms.status == ChargeStatus::kUnpriced) unpriced += charge.quantities.runs;
    if (is_partly_unpriced(terms, policy)) partly_priced += charge.quantities.runs;
    if (terms.has(kNotMember) && terms.status == ChargeStatus::kBilled)
      not_member += charge.quantities.runs;
    if (terms.awaits_acceptance()) not_in_full += charge.quantities.runs;
  }
};

// Such as years of logs that were read for the reports alone.
void warn_of_months_before_rates(const Database& database, const Policy& policy,
                                 const std::string& last_month, ClosingWarnings& all) {
  std::string first_rate;
  for (const Rate& rate : policy.rates) {
    if (!rate.removed && (first_rate.empty() || rate.validity.from < first_rate))
      first_rate = rate.validity.from;
  }
  std::int64_t invoices = 0;
  const std::string last_closed = closed_through(database);
  for (const std::string& month : invoiced_months(database)) {
    if (month > last_closed && month <= last_month && month < month_of(first_rate))
      invoices += std::ssize(read_invoices(database, month));
  }
  if (invoices == 0) return;
  all.others.push_back(
      fmt::format("this numbers {} for months before the first rate; `jobmeter site set "
                  "--billing-starts {}` leaves those out",
                  counted(invoices, "invoice"), first_rate));
}

void warn_of_charges(const Database& database, const Policy& policy, Period period,
                     ClosingWarnings& all) {
  Doubts doubts;
  std::int64_t unsettled = 0;
  for_each_priced_run(database, period, policy, [&](const BillableRun& run, const Charge& charge) {
    doubts.add(charge, policy);
    if (charge.terms.status == ChargeStatus::kHeld && run.unsettled) ++unsettled;
  });
  doubts.held -= unsettled;
  if (unsettled > 0) {
    all.missing_input.push_back(
        fmt::format("{} held as unsettled, as exports disagree or a part is missing; `jobmeter "
                    "accept --list` shows which",
                    counted(unsettled, "run")));
  }
  std::vector<std::string>& warnings = all.others;
  // A site that bills from logs alone has no measurements to wait for.
  if (doubts.measured_core_s * 100 < doubts.core_s * kLowCoveragePercent &&
      has_node_record_before(database, period.end)) {
    warnings.push_back(
        fmt::format("low coverage: the CPU time of only {}% of the core hours was measured",
                    static_cast<int>(100 * doubts.measured_core_s / doubts.core_s)));
  }
  if (doubts.held > 0) {
    warnings.push_back(fmt::format("{} held as suspect; `jobmeter accept --list` shows which",
                                   counted(doubts.held, "run")));
  }
  if (doubts.unpriced > 0) {
    warnings.push_back(
        fmt::format("{} unpriced, as no rate was in force at the start or its formula failed",
                    counted(doubts.unpriced, "run")));
  }
  if (doubts.not_in_full > 0) {
    warnings.push_back(
        fmt::format("{} not billed in full, as some work may be another job's; `jobmeter accept "
                    "--list` shows which",
                    counted(doubts.not_in_full, "run")));
  }
  if (doubts.not_member > 0) {
    warnings.push_back(
        fmt::format("{} flagged not_member: the user is no member of the account that was named, "
                    "so their own payer is billed",
                    counted(doubts.not_member, "run")));
  }
  if (doubts.partly_priced > 0) {
    warnings.push_back(fmt::format(
        "{} partly unpriced, as a formula failed, or a quantity or a node's size is unknown",
        counted(doubts.partly_priced, "run")));
  }
}

}  // namespace

ClosingWarnings closing_warnings(const Database& database, const std::string& month,
                                 std::int64_t now) {
  const Calendar& calendar = database.calendar();
  ClosingWarnings warnings;
  Period period = month_period(calendar, month);
  if (now < period.end) warnings.others.push_back(month + " is not over yet");

  const std::string last_closed = closed_through(database);
  if (!last_closed.empty()) {
    period.begin = month_period(calendar, last_closed).end;
  } else if (const auto ends = span_of_run_ends(database); ends && ends->begin < period.begin) {
    period.begin = month_period(calendar, calendar.month(ends->begin)).begin;
  }
  const Policy policy = read_policy(database);
  const std::int64_t billing_starts = policy.site.billing.period.begin;
  if (billing_starts >= period.end) return warnings;
  period.begin = std::max(period.begin, billing_starts);
  // What is missing may be older than the first run that is there.
  const Period being_closed{
      last_closed.empty() ? std::max<std::int64_t>(billing_starts, 0) : period.begin, period.end};
  warnings.missing_input = missing_input_warnings(database, being_closed, now);
  std::ranges::copy(doubtful_input_warnings(database, {period.begin, std::min(period.end, now)}),
                    std::back_inserter(warnings.others));
  warn_of_charges(database, policy, period, warnings);
  std::ranges::copy(item_warnings(database, policy, being_closed),
                    std::back_inserter(warnings.others));
  warn_of_months_before_rates(database, policy, month, warnings);
  return warnings;
}

std::vector<std::string> obstacles_to_closing(const Database& database, const std::string& month,
                                              std::int64_t now) {
  ClosingWarnings warnings = closing_warnings(database, month, now);
  std::vector<std::string> obstacles = std::move(warnings.missing_input);
  if (database.number_setting(kReconciledSetting) <
      std::min(month_period(database.calendar(), month).end, now))
    obstacles.push_back(fmt::format("no reconcile has run since {} ended", month));
  std::ranges::copy(warnings.others, std::back_inserter(obstacles));
  return obstacles;
}

}  // namespace jobmeter
