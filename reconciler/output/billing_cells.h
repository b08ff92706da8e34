#pragma once

#include <optional>
#include <string>
#include <vector>

#include "reconciler/billing/decision.h"
#include "reconciler/model/calendar.h"
#include "reconciler/output/listing.h"

namespace jobmeter {

// Empty text is unknown.
Cell text_cell(const std::string& text);

// The name, and the time in the database's zone.
void add_signature_cells(std::vector<Cell>& row, const std::optional<Signature>& signature,
                         const Calendar& calendar);

}  // namespace jobmeter
