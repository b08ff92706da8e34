#pragma once

#include <iosfwd>
#include <vector>

#include "reconciler/answers/comparison.h"
#include "reconciler/output/listing.h"

namespace jobmeter {

// A table ends with a total, and is followed by the cause of each difference in words.
void write_comparison(std::ostream& out, Format format,
                      const std::vector<AccountComparison>& accounts);

}  // namespace jobmeter
