#pragma once

#include <iosfwd>
#include <vector>

#include "reconciler/answers/grant_list.h"
#include "reconciler/output/listing.h"

namespace jobmeter {

// Its CSV can be imported again. A table leaves out the columns that no grant makes use of.
void write_grants(std::ostream& out, Format format, const std::vector<ListedGrant>& grants,
                  bool with_revoked, const Calendar& calendar);

void write_limits(std::ostream& out, Format format, const std::vector<Signed<Limit>>& limits,
                  bool with_removed, const Calendar& calendar);

}  // namespace jobmeter
