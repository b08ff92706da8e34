#pragma once

#include <iosfwd>
#include <vector>

#include "reconciler/answers/quote.h"
#include "reconciler/answers/refusals.h"
#include "reconciler/output/listing.h"

namespace jobmeter {

void write_balances(std::ostream& out, Format format, const std::vector<Balance>& balances,
                    const Currency& currency);

// A row for each unit that the job would be charged in.
void write_quote(std::ostream& out, Format format, const Quote& quote, const Currency& currency);

// For job_submit.lua: "expires TIME", and then a line for each refusal. Tabs end the fields.
void write_refusals(std::ostream& out, const std::vector<Refusal>& refusals, std::int64_t expires);

}  // namespace jobmeter
