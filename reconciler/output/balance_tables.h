#pragma once

#include <iosfwd>
#include <map>
#include <string>
#include <vector>

#include "reconciler/answers/quote.h"
#include "reconciler/answers/refusals.h"
#include "reconciler/answers/refused_jobs.h"
#include "reconciler/billing/balance_history.h"
#include "reconciler/output/listing.h"

namespace jobmeter {

std::string enforcement_in_words(const Enforcement& enforcement);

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

// For job_submit.lua: "expires TIME", a line for each association in `sole_qos`, and one for each
// refusal. Tabs end the fields. A kind of job is followed by its free sizes: "main/*/cpu 4x60".
void write_refusals(std::ostream& out, const std::vector<Refusal>& refusals,
                    const std::map<AssociationName, std::string>& sole_qos, bool admits_reserved,
                    std::int64_t expires);

}  // namespace jobmeter
