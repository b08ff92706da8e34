#pragma once

// Readings and amounts from a sheet. A row that cannot be used throws, naming its line.

#include <optional>
#include <string>
#include <vector>

#include "reconciler/billing/items.h"
#include "reconciler/imports/sheet.h"

namespace jobmeter {

SheetColumns usage_columns();

// Why that is no name for an item that can be imported. Empty if it is one.
std::string fault_in_item_name(std::string_view item);

// Whether it is YYYY-MM-DD, from 1970 to 2099.
bool is_day_of_use(std::string_view date);

// What the command line says of every row.
struct UsageDefaults {
  std::optional<std::string> item;
  std::optional<std::string> date;
};

struct SheetUsage {
  UsageRows rows;
  std::vector<std::string> warnings;
};

SheetUsage usage_in(const Sheet& sheet, const UsageDefaults& defaults, const SheetStyle& style);

}  // namespace jobmeter
