#pragma once

#include <iosfwd>
#include <vector>

#include "reconciler/output/listing.h"
#include "reconciler/pipeline/quote.h"

namespace jobmeter {

void write_balances(std::ostream& out, Format format, const std::vector<Balance>& balances,
                    const Currency& currency);

// A row for each unit that the job would be charged in.
void write_quote(std::ostream& out, Format format, const Quote& quote, const Currency& currency);

}  // namespace jobmeter
