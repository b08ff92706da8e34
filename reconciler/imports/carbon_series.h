#pragma once

// Carbon factors as people type them, and as a grid's operator publishes them.

#include <optional>
#include <string_view>
#include <vector>

#include "reconciler/billing/carbon.h"
#include "reconciler/imports/sheet.h"

namespace jobmeter {

// These throw std::invalid_argument.
double parse_grams_per_kwh(std::string_view text);
double parse_pue(std::string_view text);

SheetColumns carbon_columns();
// A row applies for an hour, or until the next row if that is sooner. `zone` is for times that have
// no offset. A row that cannot be used throws, naming its line.
std::vector<CarbonStep> carbon_series_in(const Sheet& sheet, const SheetStyle& style,
                                         const std::optional<Calendar>& zone);

}  // namespace jobmeter
