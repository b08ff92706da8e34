#pragma once

// What the billing commands share.

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "reconciler/billing/dates.h"
#include "reconciler/billing/decision.h"
#include "reconciler/billing/policy.h"
#include "reconciler/charging/prices.h"
#include "reconciler/commands/command.h"
#include "reconciler/output/billing_cells.h"
#include "reconciler/store/database.h"

namespace jobmeter {

// Whoever runs this command, or ran sudo, and now.
Signature current_signature();

struct PolicyChange {
  std::string message;
  std::optional<std::int64_t> since;       // Runs that ended from then on are to be priced again.
  std::optional<std::string> shown_month;  // The only one that a dry run lists.
  std::function<void()> after_pricing;
  Reach reach = Reach::kAllOpenInvoices;
};

Option dry_run_option();

// Makes a change and the prices that follow from it, both or neither, and prints its message and
// the months that it moved. With --dry-run it shows them payer by payer, and keeps nothing.
int change_policy(Database& database, const Arguments& arguments,
                  const std::function<PolicyChange()>& change);

// For a command that may be the first, and so may have to make the database.
Database open_or_make_database(const Arguments& arguments);
Option new_zone_option();

// Fixes the currency, by --currency if it is given. Tells whether that changed it.
Option currency_option();
Currency currency_given(const std::string& code);  // Throws UsageError.
void check_currency_option(const Arguments& arguments);
bool choose_currency(Database& database, const Arguments& arguments);
// Every price and amount keeps its number, and is in `wanted` from now on. Nothing is converted.
void correct_currency(Database& database, const Currency& wanted);

// These throw UsageError.
Price price_option(const Arguments& arguments, std::string_view name);
Cost amount_option(const Arguments& arguments, std::string_view name);
std::string unit_option(const Arguments& arguments, const Currency& currency);
// --at, or else now.
std::int64_t time_option(const Arguments& arguments, const Calendar& calendar);
Validity validity_option(const Arguments& arguments, const Calendar& calendar);
std::string month_option(const Arguments& arguments, const Calendar& calendar,
                         std::string_view name = "month");
std::int64_t id_operand(const std::string& text);
std::string reason_option(const Arguments& arguments);  // A dry run needs none.

// A mistyped unit would otherwise do nothing, and nobody would be told. Throws if only its case
// differs from a rate's.
void warn_of_unused_unit(const Policy& policy, const std::string& unit);
void warn_of_held_back_changes(const Database& database);

}  // namespace jobmeter
