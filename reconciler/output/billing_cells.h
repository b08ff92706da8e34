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

// Exact for programs, and with `shown_decimals` decimals for people.
Cell amount_cell(std::optional<Cost> amount, int shown_decimals);
Cell money_cell(std::optional<std::int64_t> minor, const Currency& currency);
Cell percent_cell(std::optional<Percent> percent);
Cell fraction_cell(std::optional<double> fraction);  // People see a percentage.
Cell yes_no_cell(bool yes);                          // 1 or 0 for programs.
int decimals_shown(std::string_view unit, const Currency& currency);

// "12,345" or "12.50". Money keeps its cents.
std::string amount_for_people(Cost amount, std::string_view unit, const Currency& currency);

// Epoch seconds for programs, and the time in the database's zone for people.
Cell time_cell(std::optional<std::int64_t> time, const Calendar& calendar);

// The name, and the time in the database's zone.
void add_signature_cells(std::vector<Cell>& row, const std::optional<Signature>& signature,
                         const Calendar& calendar);

}  // namespace jobmeter
