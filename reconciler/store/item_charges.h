#pragma once

// What items are charged by day and by month, and what of that stands on closed invoices.

#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "reconciler/billing/item_charge.h"
#include "reconciler/store/database.h"

namespace jobmeter {

using ItemChargeVisitor = std::function<void(ItemCharge&)>;

// Those that have any charge, in order.
std::vector<std::string> charged_items(const Database& database);

// From one day to another, by day and payer.
void for_each_item_charge(const Database& database, const std::string& item,
                          const std::string& first_date, const std::string& last_date,
                          const ItemChargeVisitor& visit);
std::vector<ItemCharge> item_charges_on(const Database& database, const std::string& item,
                                        const std::string& date,
                                        const std::optional<std::string>& payer = std::nullopt);
void replace_item_charges(Database& database, const std::string& item, const std::string& date,
                          const std::vector<ItemCharge>& charges);

// Call after any of its days has changed.
void sum_up_item_month(Database& database, const std::string& item, const std::string& month);
std::vector<ItemCharge> item_sums_of(const Database& database, const std::string& month);

// Whether any item has a charge from one day to another.
bool has_item_charge(const Database& database, const std::string& first_date,
                     const std::string& last_date);

// A day as the invoices up to that month have it.
std::vector<ItemCharge> billed_items_on(const Database& database, const std::string& item,
                                        const std::string& date, const std::string& last_month);
// The same for all days and items of a month.
std::vector<ItemCharge> billed_item_sums(const Database& database, const std::string& month,
                                         const std::string& last_month);

// Notes whether a closed day differs from what stands billed, and so is adjusted in `open_month`.
void note_item_adjustment(Database& database, const std::string& item, const std::string& date,
                          const std::string& open_month, bool differs);
// Each an item and a date.
std::vector<std::pair<std::string, std::string>> adjusted_item_days(const Database& database,
                                                                    const std::string& open_month);

// Keeps the charges behind the invoices of the months that are being closed.
void freeze_items(Database& database, const std::string& last_closed, const std::string& month);
// Drops what was kept for the invoices from that month on, and marks the days that they adjusted.
void thaw_items_from(Database& database, const std::string& month);

}  // namespace jobmeter
