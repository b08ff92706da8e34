#pragma once

// A database has one currency, and nothing is ever converted.

#include "reconciler/billing/money.h"
#include "reconciler/store/database.h"

namespace jobmeter {

// Throws if a price or an amount is already stated in another currency.
void choose_currency(Database& database, const Currency& wanted);

// Every price and amount keeps its number, and is in `wanted` from now on. Throws once a month is
// closed.
void correct_currency(Database& database, const Currency& wanted);

}  // namespace jobmeter
