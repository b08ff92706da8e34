#pragma once

// Each of these offers the outbox all notices of its kind that hold now, sent before or not.

#include "common/findings.h"
#include "reconciler/actions/notices/outbox.h"
#include "reconciler/analysis/slow_node_report.h"
#include "reconciler/answers/balances.h"
#include "reconciler/schedulers/scheduler.h"

namespace jobmeter {

void offer_low_balances(Outbox& outbox, const NoticeRule& rule, const Balances& all);
void offer_expiring_units(Outbox& outbox, const NoticeRule& rule, const Balances& all);
void offer_invoices(Outbox& outbox, const NoticeRule& rule);
void offer_waste(Outbox& outbox, const NoticeRule& rule, const Schedulers& schedulers);
void offer_idle_gpus(Outbox& outbox, const NoticeRule& rule, const Schedulers& schedulers);
// Call it last, as it tells of the notices that were held back.
void offer_health(Outbox& outbox, const NoticeRule& rule, const ChassisMap& chassis_map);

// All of those that are turned on. What the administrators are to be told comes first.
void offer_all(Outbox& outbox, const NoticeRules& rules, const Schedulers& schedulers,
               const ChassisMap& chassis_map);

// Why `month-end` has not closed the month.
void offer_obstacles(Outbox& outbox, const NoticeRule& rule, const std::string& month,
                     const std::vector<std::string>& obstacles);

// Of what the outbox has held back, or has no address for.
Findings findings_of(const DueNotices& due);

}  // namespace jobmeter
