#include "reconciler/output/billing_cells.h"

#include <cmath>

#include "reconciler/model/wording.h"
#include "reconciler/output/html.h"

namespace jobmeter {

Cell text_cell(const std::string& text) { return text.empty() ? Cell() : Cell(text); }

Cell time_cell(std::optional<std::int64_t> time, const Calendar& calendar) {
  return time ? Cell(*time).shown_as(calendar.date_time(*time)) : Cell();
}

void add_signature_cells(std::vector<Cell>& row, const std::optional<Signature>& signature,
                         const Calendar& calendar) {
  row.push_back(signature ? Cell(signature->name) : Cell());
  row.push_back(signature ? time_cell(signature->time, calendar) : Cell());
}

Cell amount_cell(std::optional<Cost> amount, int shown_decimals) {
  if (!amount) return {};
  return Cell::number(format_amount(*amount)).shown_as(format_amount(*amount, shown_decimals));
}

Cell money_cell(std::optional<std::int64_t> minor, const Currency& currency) {
  return minor ? Cell::number(currency.format(*minor)) : Cell();
}

int decimals_shown(std::string_view unit, const Currency& currency) {
  return unit == currency.code ? currency.decimals : 3;
}

Cell percent_cell(std::optional<Percent> percent) {
  return percent ? Cell::number(format_percent(*percent)) : Cell();
}

Cell fraction_cell(std::optional<double> fraction) {
  if (!fraction) return {};
  return Cell::decimal(fraction, 4).shown_as(format_share(*fraction));
}

Cell yes_no_cell(bool yes) { return Cell(yes ? 1 : 0).shown_as(yes ? "yes" : "no"); }

std::string amount_for_people(Cost amount, std::string_view unit, const Currency& currency) {
  if (unit == currency.code) return with_thousands(format_amount(amount, currency.decimals));
  const bool needs_decimals =
      std::abs(amount.units()) < 100 && amount.parts % Cost::kPartsPerUnit != 0;
  return with_thousands(format_amount(amount, needs_decimals ? 2 : 0));
}

}  // namespace jobmeter
