#include "reconciler/output/billing_cells.h"

namespace jobmeter {

Cell text_cell(const std::string& text) { return text.empty() ? Cell() : Cell(text); }

void add_signature_cells(std::vector<Cell>& row, const std::optional<Signature>& signature,
                         const Calendar& calendar) {
  row.push_back(signature ? Cell(signature->name) : Cell());
  row.push_back(signature ? Cell(signature->time).shown_as(calendar.date_time(signature->time))
                          : Cell());
}

}  // namespace jobmeter
