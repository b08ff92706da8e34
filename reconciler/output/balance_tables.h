#pragma once

#include <iosfwd>
#include <string>
#include <vector>

#include "reconciler/answers/quote.h"
#include "reconciler/answers/refusals.h"
#include "reconciler/answers/refused_jobs.h"
#include "reconciler/billing/balance_history.h"
#include "reconciler/output/listing.h"

namespace jobmeter {

// A table is followed by one of the grants, if a balance is more than one plain grant.
void write_balances(std::ostream& out, Format format, const std::vector<Balance>& balances,
                    const Currency& currency);

// A row for each grant in force, and for each one's next period.
void write_grants_left(std::ostream& out, Format format, const std::vector<Balance>& balances,
                       const Currency& currency);

void write_history(std::ostream& out, Format format, const std::string& payer,
                   const std::vector<BalanceChange>& changes, const Currency& currency);

void write_refused_jobs(std::ostream& out, Format format, const std::vector<LoggedRefusal>& jobs,
                        const Calendar& calendar);

// A row for each unit that the job would be charged in.
void write_quote(std::ostream& out, Format format, const Quote& quote, const Currency& currency);

// For job_submit.lua: "expires TIME", and then a line for each refusal. Tabs end the fields.
void write_refusals(std::ostream& out, const std::vector<Refusal>& refusals, std::int64_t expires);

}  // namespace jobmeter
