#include "reconciler/pipeline/closing.h"

#include <fmt/format.h>

#include <algorithm>

#include "reconciler/model/wording.h"
#include "reconciler/pipeline/priced_runs.h"
#include "reconciler/pipeline/prices.h"
#include "reconciler/pipeline/unread_logs.h"
#include "reconciler/store/charge_store.h"
#include "reconciler/store/doubtful_runs.h"
#include "reconciler/store/held_runs.h"
#include "reconciler/store/invoice_numbers.h"
#include "reconciler/store/invoice_store.h"
#include "reconciler/store/policy_store.h"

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

  void add(const Charge& charge, const Policy& policy) {
    const Terms& terms = charge.terms;
    const auto held_s = static_cast<double>(charge.quantities.counts[kCoreHour]);
    core_s += held_s;
    if (terms.cput_source == Evidence::kMeasured) measured_core_s += held_s;
    if (terms.status == ChargeStatus::kHeld) held += charge.quantities.runs;
    if (terms.status == ChargeStatus::kUnpriced) unpriced += charge.quantities.runs;
    if (is_partly_unpriced(terms, policy)) partly_priced += charge.quantities.runs;
    if (terms.awaits_acceptance()) not_in_full += charge.quantities.runs;
  }
};

void warn_of_charges(const Database& database, Period period, ClosingWarnings& all) {
  const Policy policy = read_policy(database);
  const auto unsettled_keys = unsettled_run_keys(database, period);
  Doubts doubts;
  std::int64_t unsettled = 0;
  for_each_priced_run(database, period, policy, [&](const BillableRun& run, const Charge& charge) {
    doubts.add(charge, policy);
    if (charge.terms.status == ChargeStatus::kHeld && unsettled_keys.contains(run.run_key))
      ++unsettled;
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
  // What is missing may be older than the first run that is there.
  const Period being_closed{last_closed.empty() ? 0 : period.begin, period.end};
  warnings.missing_input = missing_input_warnings(database, being_closed, now);
  std::ranges::copy(doubtful_input_warnings(database, {period.begin, std::min(period.end, now)}),
                    std::back_inserter(warnings.others));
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
    number_invoices(database, last_closed, month);
    forget_accepted_runs(database);
    add_decision(database, {.kind = DecisionKind::kClose, .month = month, .made = signature}, {});
    database.set_setting(kEstimatesFrozenBefore,
                         std::to_string(month_period(database.calendar(), month).end));
  });
}

std::vector<std::string> reopen_from(Database& database, const std::string& month,
                                     const std::string& reason, const Signature& signature) {
  const Calendar& calendar = database.calendar();
  if (month > closed_through(database)) throw std::runtime_error(month + " is not closed");
  std::vector<Decision> closings;
  std::string still_closed;
  const Policy policy = read_policy(database);
  for (const auto& [id, decision] : policy.decisions) {
    if (decision.kind != DecisionKind::kClose || decision.revoked) continue;
    if (decision.month < month) {
      still_closed = std::max(still_closed, decision.month);
      continue;
    }
    const std::string first = closings.empty() ? month : month_after(closings.back().month);
    if (decision.made.time >= month_period(calendar, first).end) {
      throw std::runtime_error(
          fmt::format("{} had ended when it was closed, so that cannot be undone", first));
    }
    closings.push_back(decision);
  }
  for (const Decision& closing : closings) revoke_decision(database, closing.id, reason, signature);
  if (still_closed < month_before(month)) {
    add_decision(database,
                 {.kind = DecisionKind::kClose,
                  .month = month_before(month),
                  .reason = fmt::format("what stands of decision {}", closings.front().id),
                  .made = closings.front().made},
                 {});
  }
  thaw_from(database, month);
  database.set_setting(kEstimatesFrozenBefore, std::to_string(month_period(calendar, month).begin));
  return void_invoice_numbers(database, month);
}

}  // namespace jobmeter
