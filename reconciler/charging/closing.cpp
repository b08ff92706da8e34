#include "reconciler/charging/closing.h"

#include <fmt/format.h>

#include <algorithm>

#include "reconciler/charging/ledgers.h"
#include "reconciler/charging/prices.h"
#include "reconciler/store/charges.h"
#include "reconciler/store/grants.h"
#include "reconciler/store/held_back_runs.h"
#include "reconciler/store/invoice_numbers.h"
#include "reconciler/store/invoices.h"
#include "reconciler/store/item_charges.h"
#include "reconciler/store/notice_rules.h"
#include "reconciler/store/policy.h"
#include "reconciler/store/priced_days.h"
#include "reconciler/store/run_periods.h"

namespace jobmeter {

void close_through(Database& database, const std::string& month, const Signature& signature) {
  database.transaction([&] {
    reprice(database, std::nullopt);
    const std::string last_closed = closed_through(database);
    const std::int64_t billing_starts = read_site_terms(database).billing.period.begin;
    ChargeTable charges(database);
    for (const std::string& open : charged_months(database)) {
      if (open <= last_closed || open > month) continue;
      const Period period = month_period(database.calendar(), open);
      charges.freeze(open, {std::max(period.begin, billing_starts), period.end});
    }
    const Policy policy = read_policy(database);
    for (const std::string& open : invoiced_months(database)) {
      if (open <= last_closed || open > month) continue;
      freeze_grants_left(
          database, open,
          work_out_grants_left(database, policy, open, read_invoices(database, open)));
    }
    freeze_items(database, last_closed, month);
    number_invoices(database, last_closed, month);
    note_billed_policy(database);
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
  send_invoices_again_from(database, month);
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

void check_billing_start(const Database& database, const std::string& date) {
  const std::string last_closed = closed_through(database);
  if (last_closed.empty()) return;
  const std::int64_t old_start = read_site_terms(database).billing.period.begin;
  const std::int64_t new_start = validity_of(database.calendar(), date, "").period.begin;
  const Period between{
      std::min(old_start, new_start),
      std::min(std::max(old_start, new_start), month_period(database.calendar(), last_closed).end)};
  if (const auto end = first_end_in(database, between)) {
    throw std::runtime_error(fmt::format("that would change {}, which is closed: a run ended on {}",
                                         database.calendar().month(*end),
                                         database.calendar().day(*end)));
  }
  if (between.length_s() > 0 &&
      has_item_charge(database, database.calendar().day(std::max<std::int64_t>(between.begin, 0)),
                      database.calendar().day(between.end - 1))) {
    throw std::runtime_error("that would change a closed month: an item was used in between");
  }
}

}  // namespace jobmeter
