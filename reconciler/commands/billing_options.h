#pragma once

// What the billing commands share.

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "reconciler/billing/dates.h"
#include "reconciler/billing/decision.h"
#include "reconciler/billing/sheet.h"
#include "reconciler/commands/command.h"
#include "reconciler/output/billing_cells.h"
#include "reconciler/store/database.h"

namespace jobmeter {

// Whoever runs this command, or ran sudo, and now.
Signature current_signature();

struct PolicyChange {
  std::string message;
  std::optional<std::int64_t> since;  // Runs that ended from then on are to be priced again.
};

Option dry_run_option();

// Makes a change and the prices that follow from it, both or neither, and prints its message and
// the months that it moved. With --dry-run it shows them payer by payer, and keeps nothing.
int change_policy(Database& database, const Arguments& arguments,
                  const std::function<PolicyChange()>& change);

// These throw UsageError.
Validity validity_option(const Arguments& arguments, const Calendar& calendar);
std::string month_option(const Arguments& arguments, const Calendar& calendar,
                         std::string_view name = "month");
std::int64_t id_operand(const std::string& text);
std::string reason_option(const Arguments& arguments);  // A dry run needs none.

void warn_of_held_back_changes(const Database& database);

// --db, and the options for a file that a spreadsheet saved.
std::vector<Option> import_options();

// Gives `use` the sheet that the operand names. Errors in either come to name the file.
void with_sheet(const Arguments& arguments, const SheetColumns& columns,
                const std::string& key_column,
                const std::function<void(const Sheet&, DateOrder)>& use);

}  // namespace jobmeter
