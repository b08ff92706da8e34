#pragma once

// Payer rules, node sizes and grants from a sheet. A row that cannot be used throws, naming its
// line.

#include <vector>

#include "reconciler/billing/grant.h"
#include "reconciler/billing/node_sizes.h"
#include "reconciler/billing/payers.h"
#include "reconciler/imports/sheet.h"

namespace jobmeter {

SheetColumns payer_rule_columns();
std::vector<PayerRule> payer_rules_in(const Sheet& sheet, const Calendar& calendar,
                                      const SheetStyle& style);

SheetColumns node_size_columns();
std::vector<NodeSize> node_sizes_in(const Sheet& sheet, const Calendar& calendar,
                                    const SheetStyle& style);

SheetColumns grant_columns();
std::vector<GrantTerms> grants_in(const Sheet& sheet, const Calendar& calendar,
                                  const SheetStyle& style, const Currency& currency);

}  // namespace jobmeter
