#pragma once

// A site's rules for naming applications.

#include "reconciler/figures/applications.h"
#include "reconciler/imports/sheet.h"

namespace jobmeter {

inline constexpr std::size_t kMostApplicationRules = 2000;

SheetColumns application_columns();

// In the sheet's order. A row that cannot be used throws, naming its line.
ApplicationRules application_rules_in(const Sheet& sheet);

}  // namespace jobmeter
