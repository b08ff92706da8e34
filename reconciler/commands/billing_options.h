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
#include "reconciler/charging/policy_change.h"
#include "reconciler/commands/command.h"
#include "reconciler/output/billing_cells.h"
#include "reconciler/store/database.h"

namespace jobmeter {

// Whoever runs this command, or ran sudo, and now.
Signature current_signature();

Option dry_run_option();

// Makes the change and prints its summary. With --dry-run the summary lists each payer, and nothing
// is kept.
int run_policy_change(Database& database, const Arguments& arguments,
                      const std::function<PolicyChange()>& change,
                      Reach reach = Reach::kAllOpenInvoices);

// For a command that may be the first, and so may have to make the database.
Database open_or_make_database(const Arguments& arguments);
Option new_zone_option();

Option currency_option();
Currency currency_given(const std::string& code);  // Throws UsageError.
// Throws UsageError for a wrong --currency before a new database is made for it.
void check_currency_option(const Arguments& arguments);
// Stores --currency, or the default if none is stored. True if that replaced another currency.
bool apply_currency_option(Database& database, const Arguments& arguments);

// These throw UsageError.
Price price_option(const Arguments& arguments, std::string_view name);
Cost amount_option(const Arguments& arguments, std::string_view name);
std::string unit_option(const Arguments& arguments, const Currency& currency,
                        std::string_view name = "unit");
// --at, or else now.
std::int64_t time_option(const Arguments& arguments, const Calendar& calendar);
Validity validity_option(const Arguments& arguments, const Calendar& calendar);
std::string month_option(const Arguments& arguments, const Calendar& calendar,
                         std::string_view name = "month");
std::int64_t id_operand(const std::string& text);
const Grant& standing_grant(const Policy& policy, std::int64_t id);  // Throws if there is none.
std::string reason_option(const Arguments& arguments);               // A dry run needs none.

std::vector<Option> recurrence_options(std::string_view verb);  // Such as "give the amount afresh".
Recurrence recurrence_option(const Arguments& arguments);
// One day, such as --on, or else today.
std::string day_option(const Arguments& arguments, const Calendar& calendar, std::string_view name);
Option at_option();

// Warns of those that no run is paid by, as a mistyped name would otherwise do nothing unnoticed.
void warn_of_unseen_payers(const Database& database, const Policy& policy,
                           const PayerNames& payers);

// Sentences on the payers whose jobs nothing limits any more, since the policy was `before`.
std::vector<std::string> lifted_limits_since(const Policy& before, const Database& database);

// Warns of a unit that no rate charges in, as a mistyped one would otherwise do nothing unnoticed.
// Throws if only its case differs from that of a rate's unit.
void check_unit_is_charged(const Policy& policy, const std::string& unit);

}  // namespace jobmeter
